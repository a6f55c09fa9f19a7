package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Post(_ context.Context, now time.Time, mail ...store.Posting) []store.Filed {
	filed, updates := make([]store.Filed, len(mail)), make([]func(*tx) error, len(mail))
	for i := range mail {
		m, refused := mail[i].Arriving(now)
		updates[i] = func(tx *tx) (err error) {
			if err = refused; err == nil {
				filed[i].Message, filed[i].Repeat, err = deliver(tx, &m, &mail[i].Terms)
			}
			return err
		}
	}
	for i, err := range s.log.UpdateEach(updates...) {
		if filed[i].Err = err; err == nil && !filed[i].Repeat {
			s.Announce(filed[i].To, store.Everyone)
		}
	}
	return filed
}

// deliver looks and appends in one update, or two racing retries would both land.
func deliver(tx *tx, m *store.Carried, terms *store.Terms) (_ store.Message, repeat bool, err error) {
	v := tx.View.View
	if err := terms.CheckRoster(statementCount(v)); err != nil {
		return m.Message, false, err
	}
	if first, repeat := rowByID(v, m.ID); repeat {
		return first.Message, true, heal(tx, first, m.Container)
	}
	if m.Key != nil {
		sent, err := sentUnder(v, m.From, *m.Key)
		if err != nil {
			return m.Message, false, err
		}
		if i := slices.IndexFunc(sent, func(earlier store.Message) bool { return earlier.To == m.To }); i >= 0 {
			return sent[i], true, nil
		}
	}
	used := store.UsageWith(m.Message, inboxOf(v, m.To).Totals, meterAt(v, sendsTable.Name(m.From)), sharesOf(v, m.Message), pairOf(v, m.Message))
	if err := cmp.Or(terms.Closed, terms.Check(m.Message, used)); err != nil {
		return m.Message, false, err
	}
	return m.Message, false, add(tx, *m)
}

// add files a new message, in whatever state it is.
func add(tx *tx, m store.Carried) (err error) {
	d := &delivered{
		ID: m.ID, Header: m.Header, ReceivedAt: m.ReceivedAt, Place: logstore.Place{Size: int64(m.Size)}, Key: m.Key, Imported: m.Imported,
		Number: inboxOf(tx.View.View, store.Everyone).size() + 1, Ordinal: inboxOf(tx.View.View, m.To).size() + 1,
	}
	if m.Container != nil {
		if d.Place, err = tx.Put(m.Container); err != nil {
			return err
		}
	}
	err = tx.Emit(event{Delivered: d})
	for _, e := range sinceDelivery(m.Message) {
		err = errors.Join(err, tx.Emit(e))
	}
	return err
}

func heal(tx *tx, r row, container []byte) error {
	if r.State() == postoffice.Expired {
		return nil
	}
	if stored, err := tx.Body(bodyKey(r.number)); err == nil && bytes.Equal(stored, container) {
		return nil
	}
	return tx.Rewrite(bodyKey(r.number), container)
}
