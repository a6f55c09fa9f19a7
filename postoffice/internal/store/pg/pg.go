// Package pg is the Store in PostgreSQL, which any number of daemons can share.
// Its tables are in package postgres's schema/0003-mail.sql.
//
// What must hold:
//   - A transaction that changes a seat's mail, or sends for it, first locks
//     the seat's row. Seats are locked in the order of their names.
//   - A message, its body and its seat's counts change in one transaction.
//   - The rules are package mail's. SQL only finds and writes rows.
//
// Start with writer.go. Deliveries share its transactions by way of deliver.go and lanes.go.
package pg

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

type pgStore struct {
	db  *postgres.DB
	log *slog.Logger
	store.Arrivals

	post    chan []*delivery // unbuffered, so that carry ends all that has been sent
	closing <-chan struct{}
	news    news
	roster  lastRead
	noted   sync.Map // store.Activity -> time.Time
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open opens the store in db. Closing it leaves db open.
func Open(ctx context.Context, db *postgres.DB, log *slog.Logger) (store.Store, error) {
	s := &pgStore{
		db: db, log: log,
		post: make(chan []*delivery),
		news: news{untold: map[string]int64{}, wake: make(chan struct{}, 1)},
	}
	listener, err := s.listen(ctx)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop, s.closing = stop, running.Done()
	s.workers.Go(func() { s.carry(running) })
	s.workers.Go(func() { s.tell(running) })
	s.workers.Go(func() { s.hear(running, listener) })
	return s, nil
}

func (s *pgStore) Close() error {
	s.stop()
	s.workers.Wait()
	return nil
}

// Clear empties the store in db, which nobody has open.
func Clear(ctx context.Context, db *postgres.DB) error {
	return db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue(`TRUNCATE saipost_statements, saipost_seats, saipost_settings, saipost_pairs, saipost_shares,
			saipost_messages, saipost_bodies, saipost_threads, saipost_send_keys, saipost_audits, saipost_legacies,
			saipost_quarantine, saipost_activity, saipost_challenges, saipost_team_rows, saipost_team_names`)
		tx.Queue("UPDATE saipost_counters SET count = 0, at = 0")
		return nil
	})
}

// readReplicated is read, but if that finds anything it asks again in a transaction that waits for the standbys.
// A barrier after the read would not do: a failover between the two may have lost the rows.
func (s *pgStore) readReplicated(ctx context.Context, ask func(*pgx.Batch), found func() bool) error {
	if err := s.db.Read(ctx, ask); err != nil || !found() {
		return err
	}
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		ask(&tx.Batch)
		return nil
	})
}

// each calls found after it has scanned each row of a query. It also scans into hashes and times.
func each(q *pgx.QueuedQuery, found func(), into ...any) {
	for i, target := range into {
		switch target := target.(type) {
		case *envelope.Hash:
			into[i] = (*hashColumn)(target)
		case *time.Time:
			into[i] = (*timeColumn)(target)
		}
	}
	q.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error { found(); return nil })
		return err
	})
}

type (
	hashColumn envelope.Hash
	timeColumn time.Time
)

func (h *hashColumn) ScanBytes(b []byte) error {
	clear(h[copy(h[:], b):])
	return nil
}

func (t *timeColumn) ScanInt64(seconds pgtype.Int8) error {
	*t = timeColumn(timeOf(seconds.Int64))
	return nil
}

// one scans the row of a query that has at most one.
func one(q *pgx.QueuedQuery, into ...any) { each(q, func() {}, into...) }

// seconds is a time as the tables have it.
func seconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func timeOf(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// column gathers one field of each item, to be sent as an array.
func column[T, F any](items []T, field func(T) F) []F {
	values := make([]F, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	return values
}

// zipped is the rows of a statement's parameters, which are arrays of these types. Unlike unnest in FROM, it
// makes no copy of each.
func zipped(types string) string {
	columns := strings.Fields(types)
	for i, kind := range columns {
		columns[i] = fmt.Sprintf("unnest($%d::%s[])", i+1, kind)
	}
	return "(SELECT " + strings.Join(columns, ", ") + ")"
}

// pageRows bounds one query over rows that grow with the office, as each has only so long.
const pageRows = 4096

// pages asks for one page after another, until one is not full. ask's query starts after
// the last row that it has read, and has pageRows as its limit. It adds the rows that it reads to count.
func pages(send postgres.Send, ask func(b *pgx.Batch, count *int)) (err error) {
	for count := pageRows; count >= pageRows && err == nil; {
		count = 0
		err = send(func(b *pgx.Batch) { ask(b, &count) })
	}
	return err
}

// readPages is pages, in a snapshot of its own.
func (s *pgStore) readPages(ctx context.Context, ask func(b *pgx.Batch, count *int)) error {
	return s.db.Snapshot(ctx, func(send postgres.Send) error { return pages(send, ask) })
}
