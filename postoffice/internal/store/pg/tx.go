package pg

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// reader is a store.Reader that remembers each row that it has read. What was read ahead costs no round trip.
type reader struct {
	send postgres.Send
	err  error // of the first read that failed

	rows       map[envelope.Hash]*row // nil for an id that no message has
	sent       map[keyOf][]store.Sent
	statements *int64
}

func readerOf(send postgres.Send) reader {
	return reader{send: send, rows: map[envelope.Hash]*row{}, sent: map[keyOf][]store.Sent{}}
}

// fetch makes one round trip, unless one has failed.
func (r *reader) fetch(ask func(*pgx.Batch)) {
	if r.err == nil {
		r.err = r.send(ask)
	}
}

// keep remembers a row, and returns the one copy of it that the transaction changes.
func (r *reader) keep(found *row) *row {
	if r.rows[found.ID] == nil {
		r.rows[found.ID] = found
	}
	return r.rows[found.ID]
}

func (r *reader) askRows(b *pgx.Batch, ids ...envelope.Hash) {
	for _, id := range ids {
		r.rows[id] = nil
	}
	byID(b, ids, func(found *row) { r.keep(found) })
}

func (r *reader) row(id envelope.Hash) *row {
	if _, asked := r.rows[id]; !asked {
		r.fetch(func(b *pgx.Batch) { r.askRows(b, id) })
	}
	return r.rows[id]
}

func (r *reader) Message(id envelope.Hash) (store.Message, bool) {
	found := r.row(id)
	if found == nil {
		return store.Message{}, false
	}
	return found.Message, true
}

func (r *reader) askSent(b *pgx.Batch, keys ...keyOf) {
	for _, k := range keys {
		r.sent[k] = nil
	}
	underKeys(b, keys, func(k keyOf, sent store.Sent) { r.sent[k] = append(r.sent[k], sent) })
}

func (r *reader) SentUnder(from string, key envelope.Hash) []store.Sent {
	k := keyOf{from, key}
	if _, asked := r.sent[k]; !asked {
		r.fetch(func(b *pgx.Batch) { r.askSent(b, k) })
	}
	return r.sent[k]
}

func (r *reader) askStatementCount(b *pgx.Batch) {
	r.statements = new(int64)
	one(b.Queue("SELECT coalesce(max(n), 0) FROM saipost_statements"), r.statements)
}

func (r *reader) StatementCount() int64 {
	if r.statements == nil {
		r.fetch(r.askStatementCount)
	}
	if r.err != nil {
		return 0
	}
	return *r.statements
}

// writer is a store.Tx of two round trips: one that locks and reads its scope, and one that writes and commits.
// In between, its writes change only the rows that it remembers.
type writer struct {
	reader
	tx     *postgres.Tx
	seats  locked
	writes int // so far
	arrivals
}

func writerOf(tx *postgres.Tx) *writer {
	send := func(ask func(*pgx.Batch)) error {
		ask(&tx.Batch)
		return tx.Send()
	}
	return &writer{reader: readerOf(send), tx: tx, seats: locked{}}
}

var errOutOfScope = errors.New("a transaction has reached past its scope")

func (s *pgStore) Update(ctx context.Context, scope store.Scope, change func(store.Tx) error) error {
	arriving := column(scope.Arriving, func(m store.Carried) *store.Carried { return &m })
	names := partiesOf(arriving)
	var w *writer
	err := s.db.Write(ctx, func(tx *postgres.Tx) error {
		w = writerOf(tx)
		makeSeats(&tx.Batch, names)
		w.seats.lock(tx, names, waiting)
		w.askArrivals(arriving)
		if err := tx.Send(); err != nil {
			return err
		}
		if err := change(w); err != nil {
			return cmp.Or(w.err, err)
		}
		return w.flush()
	})
	if err == nil && len(w.added) > 0 {
		s.spread(w.grown())
	}
	return err
}

// flush queues all that was written.
func (w *writer) flush() error {
	w.placeInThreads()
	if w.err != nil {
		return w.err
	}
	w.seats.save(w.tx)
	w.insertArrivals()
	return nil
}
