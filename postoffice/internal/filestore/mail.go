package filestore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/logstore"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *fileStore) Deliver(_ context.Context, env envelope.Verified, terms store.Terms, now time.Time) (m store.Message, repeat bool, err error) {
	arriving, err := store.Arriving(env, now)
	if err != nil {
		return m, false, err
	}
	// Look and append in one update, or two racing retries would both land.
	err = s.log.Update(func(tx *tx) error {
		v := tx.View.View
		if err := terms.CheckRoster(statementCount(v)); err != nil {
			return err
		}
		var first row
		if first, repeat = rowByID(v, env.ID()); repeat {
			m = first.Message
			return heal(tx, first, env.Bytes())
		}
		if m = arriving; terms.Key != nil {
			sent, err := sentUnder(v, m.From, *terms.Key)
			i := slices.IndexFunc(sent, func(earlier store.Message) bool { return earlier.To == m.To })
			if repeat = i >= 0; repeat {
				m = sent[i]
			}
			if repeat || err != nil {
				return err
			}
		}
		used := store.UsageWith(m, inboxOf(v, m.To).Totals, meterAt(v, sendsTable.Name(m.From)), pairOf(v, m))
		if err := cmp.Or(terms.Closed, terms.Check(m, used)); err != nil {
			return err
		}
		return add(tx, store.Carried{Message: m, Container: env.Bytes(), Key: terms.Key})
	})
	if err == nil && !repeat {
		s.Announce(m.To, store.Everyone)
	}
	return m, repeat, err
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

func (s *fileStore) Find(_ context.Context, prefix envelope.Prefix) (found []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		found = nil
		for _, r := range rowsNear(v.View, prefix.Bytes()) {
			if prefix.Matches(r.ID) {
				found = append(found, r.Message)
			}
		}
		return nil
	})
	return found, err
}

func (s *fileStore) Inbox(_ context.Context, span store.Span) (rows store.Rows, err error) {
	err = s.log.Read(func(v *view) error {
		size := inboxOf(v.View, span.Inbox).size()
		mark := func(ordinal int64) store.Mark {
			if ordinal < 1 || ordinal > size {
				return store.Mark{}
			}
			return store.Mark{Ordinal: ordinal, ID: rowIn(v.View, span.Inbox, ordinal).ID}
		}
		rows = store.Rows{From: mark(span.After), Last: mark(size)}
		after := span.After
		if !span.Since.IsZero() {
			after = max(after, int64(sort.Search(int(size), func(i int) bool {
				return !rowIn(v.View, span.Inbox, int64(i)+1).highWater.Before(span.Since)
			})))
		}
		table := inboxKey(span.Inbox, span.State)
		for key, entry := range v.Range(table, table.Int(after).After()) {
			_, ordinal := key.CutInt()
			if len(rows.Rows) == span.Limit || span.Before > 0 && ordinal >= span.Before {
				break
			}
			rows.Rows = append(rows.Rows, store.Row{Ordinal: ordinal, Message: rowOf(v.View, span.Inbox, ordinal, entry).Message})
		}
		return nil
	})
	return rows, err
}

func (s *fileStore) Parts(_ context.Context, id envelope.Hash) (parts []store.Message, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := knownRow(v.View, id)
		if parts = nil; err != nil {
			return err
		}
		for _, part := range withParts(v.View, r)[1:] {
			parts = append(parts, part.Message)
		}
		return nil
	})
	return parts, err
}

func (s *fileStore) Counts(_ context.Context, name string) (counts store.Counts, err error) {
	err = s.log.Read(func(v *view) error {
		counts = inboxOf(v.View, name).Counts
		return nil
	})
	return counts, err
}

func knownRow(v *derived.View, id envelope.Hash) (row, error) {
	r, found := rowByID(v, id)
	if !found {
		return r, store.Unknown(id)
	}
	return r, nil
}

func liveRow(v *derived.View, id envelope.Hash) (row, error) {
	r, err := knownRow(v, id)
	if err != nil {
		return r, err
	}
	return r, r.CheckLive()
}

func (s *fileStore) Body(_ context.Context, id envelope.Hash) (body []byte, err error) {
	err = s.log.Read(func(v *view) error {
		r, err := liveRow(v.View, id)
		if err != nil {
			return err
		}
		if body, err = v.Body(bodyKey(r.number)); err != nil {
			return store.Spoilt(id, body, refusal.BundleInvalid.New("the stored bytes of %s cannot be read: %v", id.Short(), err))
		}
		return store.CheckBody(id, body)
	})
	return body, err
}

func (s *fileStore) MarkOpened(_ context.Context, id envelope.Hash, now time.Time) (m store.Message, err error) {
	err = s.log.UpdateForReader(func(tx *tx) error {
		r, err := knownRow(tx.View.View, id)
		if m = r.Message; err != nil || r.State() != postoffice.Unread {
			return err
		}
		m.OpenedAt = now
		return tx.Emit(event{Opened: &opened{ID: id, At: now}})
	})
	return m, err
}
