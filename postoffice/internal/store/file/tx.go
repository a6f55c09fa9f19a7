package file

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// reader is a store.Reader of the index.
type reader struct{ v *derived.View }

// writer is a store.Tx whose writes are events of the journal.
type writer struct {
	reader
	tx    *tx
	team  store.TeamScope
	woken []string // the inboxes whose waiters the commit wakes
	// The message that was looked up last, which spares a repeat a second search.
	lastID     envelope.Hash
	lastNumber int64
}

func writerOf(tx *tx) writer { return writer{reader: reader{tx.View.View}, tx: tx} }

func (s *fileStore) View(_ context.Context, read func(store.Reader) error) error {
	return s.log.Read(func(v *view) error { return read(reader{v.View}) })
}

// Update locks nothing, as the log runs one update at a time.
func (s *fileStore) Update(_ context.Context, scope store.Scope, change func(store.Tx) error) (err error) {
	var w writer
	update := func(tx *tx) error {
		w = writerOf(tx)
		w.team = scope.Team
		return change(&w)
	}
	switch scope.Priority {
	case store.ForFreeing:
		err = s.log.UpdateUrgently(update)
	case store.ForReading:
		err = s.log.UpdateForReader(update)
	default:
		err = s.log.Update(update)
	}
	if err == nil {
		s.Announce(w.woken...)
	}
	return err
}

func (s *fileStore) UpdateEach(_ context.Context, arriving []store.Carried, change func(store.Tx, int) error) []error {
	writers := make([]writer, len(arriving))
	updates := make([]func(*tx) error, len(arriving))
	for i := range arriving {
		updates[i] = func(tx *tx) error {
			writers[i] = writerOf(tx)
			return change(&writers[i], i)
		}
	}
	errs := s.log.UpdateEach(updates...)
	for i, err := range errs {
		if err == nil {
			s.Announce(writers[i].woken...)
		}
	}
	return errs
}

func (r reader) Message(id envelope.Hash) (store.Message, bool) {
	row, found := rowByID(r.v, id)
	return row.Message, found
}

func (r reader) StatementCount() int64 { return numberAt(r.v, statementCountKey) }

func (r reader) Parts(m store.Message) (parts []store.Message) {
	for key := range r.v.Range(partKey(envelope.Ref(m.ID.String()), m.Header), "") {
		_, number := key.CutInt()
		parts = append(parts, rowAt(r.v, number).Message)
		if len(parts) == store.MaxParts {
			break
		}
	}
	return parts
}

func (r reader) Settings(seat string) (store.Settings, error) { return settingsOf(r.v, seat) }

func (r reader) Opens(seat string) store.Meter { return meterAt(r.v, spentTable.Name(seat)) }

func (w *writer) Message(id envelope.Hash) (store.Message, bool) {
	r, found := rowByID(w.v, id)
	w.lastID, w.lastNumber = id, r.number
	return r.Message, found
}

func (w *writer) Add(m store.Carried) (err error) {
	d := deliveryOf(m.Message)
	d.Key = m.Key
	d.placeLast(w.v)
	if m.Container != nil {
		if d.Place, err = w.tx.Put(m.Container); err != nil {
			return err
		}
	}
	w.woken = append(w.woken, m.To, store.Everyone)
	err = w.tx.Emit(event{Delivered: d})
	for _, e := range sinceDelivery(m.Message) {
		err = errors.Join(err, w.tx.Emit(e))
	}
	return err
}

func (w *writer) RestoreBody(id envelope.Hash, container []byte) error {
	if w.lastID != id || w.lastNumber == 0 {
		if _, found := w.Message(id); !found {
			return store.Unknown(id)
		}
	}
	stored, err := w.tx.Body(bodyKey(w.lastNumber))
	if err == nil && bytes.Equal(stored, container) {
		return nil
	}
	return w.tx.Rewrite(bodyKey(w.lastNumber), container)
}

func (w *writer) SetOpened(id envelope.Hash, now time.Time) error {
	return w.tx.Emit(event{Opened: &opened{ID: id, At: now}})
}

func (w *writer) SetKept(id envelope.Hash, until, now time.Time) error {
	return w.tx.Emit(event{Kept: &kept{ID: id, At: now, Until: until}})
}

func (w *writer) SetExpired(m store.Message, why store.Cause) error {
	return w.tx.Emit(expiryOf(m, why))
}

func (w *writer) AddAudit(id envelope.Hash, reason string, now time.Time) error {
	return w.tx.Emit(event{Audited: &audited{ID: id, At: now, Reason: reason}})
}

func (w *writer) ChangeSettings(seat string, change postoffice.SettingsChange, now time.Time) error {
	return w.tx.Emit(event{Settings: &settingsChanged{Seat: seat, At: now, SettingsChange: change}})
}

func (w *writer) CountOpen(seat string, now time.Time) error {
	return w.tx.Emit(event{Spent: &spent{Seat: seat, At: now}})
}
