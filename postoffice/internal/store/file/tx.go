package file

import (
	"bytes"
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// reader is a store.Reader of the index.
type reader struct{ v *derived.View }

// writer is a store.Tx whose writes are events of the journal.
type writer struct {
	reader
	tx    *tx
	added bool // any mail
}

func writerOf(tx *tx) writer { return writer{reader: reader{tx.View.View}, tx: tx} }

// Update locks nothing, as the log runs one update at a time.
func (s *fileStore) Update(_ context.Context, _ store.Scope, change func(store.Tx) error) error {
	var w writer
	err := s.log.Update(func(tx *tx) error {
		w = writerOf(tx)
		return change(&w)
	})
	if err == nil && w.added {
		s.AnnounceAll()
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
		if err == nil && writers[i].added {
			s.Announce(arriving[i].To, store.Everyone)
		}
	}
	return errs
}

func (r reader) Message(id envelope.Hash) (store.Message, bool) {
	row, found := rowByID(r.v, id)
	return row.Message, found
}

func (r reader) StatementCount() int64 { return statementCount(r.v) }

func (w *writer) Add(m store.Carried) (err error) {
	d := &delivered{
		ID: m.ID, Header: m.Header, ReceivedAt: m.ReceivedAt, Key: m.Key, Imported: m.Imported,
		Number:  inboxOf(w.v, store.Everyone).size() + 1,
		Ordinal: inboxOf(w.v, m.To).size() + 1,
		Place:   logstore.Place{Size: int64(m.Size)},
	}
	if m.Container != nil {
		if d.Place, err = w.tx.Put(m.Container); err != nil {
			return err
		}
	}
	w.added = true
	err = w.tx.Emit(event{Delivered: d})
	for _, e := range sinceDelivery(m.Message) {
		err = errors.Join(err, w.tx.Emit(e))
	}
	return err
}

func (w *writer) RestoreBody(id envelope.Hash, container []byte) error {
	r, err := knownRow(w.v, id)
	if err != nil {
		return err
	}
	stored, err := w.tx.Body(bodyKey(r.number))
	if err == nil && bytes.Equal(stored, container) {
		return nil
	}
	return w.tx.Rewrite(bodyKey(r.number), container)
}
