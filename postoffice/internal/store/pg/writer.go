package pg

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// writer is a store.Tx of two round trips: one that locks and reads its scope, and one that writes and commits.
// In between, its writes change only the rows that it remembers.
type writer struct {
	reader
	tx      *postgres.Tx
	seats   locked
	writes  int // so far
	changed map[*row]bool
	team    store.TeamScope
	wakes   int64 // the count of them, if it has woken the workers
	arrivals
}

func writerOf(tx *postgres.Tx) *writer {
	send := func(ask func(*pgx.Batch)) error {
		ask(&tx.Batch)
		return tx.Send()
	}
	return &writer{reader: readerOf(send), tx: tx, seats: locked{}, changed: map[*row]bool{}}
}

var errOutOfScope error = refusal.Internal.New("a transaction has reached past its scope")

func (s *pgStore) Update(ctx context.Context, scope store.Scope, change func(store.Tx) error) (err error) {
	var subject *row
	if scope.Message != (envelope.Hash{}) { // a read of its own says whose seat to lock
		if subject, err = s.row(ctx, scope.Message); err != nil {
			return err
		}
	}
	var w *writer
	err = s.db.Write(ctx, func(tx *postgres.Tx) error {
		w = writerOf(tx)
		if err := w.enter(scope, subject); err != nil {
			return err
		}
		if err := change(w); err != nil {
			return cmp.Or(w.err, error(postgres.Own{Err: err}))
		}
		return w.flush()
	})
	if err == nil && len(w.added) > 0 {
		s.spread(w.grown())
	}
	if err == nil && w.wakes > 0 {
		s.spread(map[string]int64{workerNews: w.wakes})
	}
	return err
}

// enter locks the seats of a scope, and then reads its rows. subject is scope.Message, as it was a moment ago.
func (w *writer) enter(scope store.Scope, subject *row) error {
	b := &w.tx.Batch
	arriving := column(scope.Arriving, func(m store.Carried) *store.Carried { return &m })
	names := append(partiesOf(arriving), scope.Seats...)
	w.team = scope.Team
	if w.team != store.NoTeam {
		names = append(names, roster.JobsInbox)
	}
	if len(names) > 0 {
		makeSeats(b, names)
	}
	if subject != nil {
		names = append(names, subject.To)
	}
	w.seats.lock(w.tx, names, waiting)
	if len(arriving) > 0 {
		w.askArrivals(arriving)
	}
	if subject != nil {
		w.askRows(b, subject.ID)
		w.askParts(b, subject.Message)
	}
	return w.tx.Send()
}

// flush queues all that was written.
func (w *writer) flush() error {
	w.placeInThreads()
	if w.err != nil {
		return w.err
	}
	w.seats.save(w.tx)
	w.insertArrivals()
	update(w.tx, slices.Collect(maps.Keys(w.changed)))
	return nil
}

// lockedRow returns a row that the transaction may change.
func (w *writer) lockedRow(id envelope.Hash) (*row, error) {
	r := w.row(id)
	switch {
	case r == nil:
		return nil, store.Unknown(id)
	case w.seats[r.To] == nil:
		return nil, errOutOfScope
	}
	return r, nil
}

// edit changes a row, and keeps the counts.
func (w *writer) edit(id envelope.Hash, change func(*row)) error {
	r, err := w.lockedRow(id)
	if err != nil {
		return err
	}
	w.writes++
	w.changed[r] = true
	w.count(r.Message, -1)
	change(r)
	w.count(r.Message, +1)
	return nil
}

func (w *writer) SetOpened(id envelope.Hash, now time.Time) error {
	return w.edit(id, func(r *row) { r.OpenedAt = now })
}

func (w *writer) SetKept(id envelope.Hash, until, _ time.Time) error {
	return w.edit(id, func(r *row) { r.KeptUntil = until })
}

func (w *writer) SetExpired(m store.Message, _ store.Cause) error {
	return w.edit(m.ID, func(r *row) { r.ExpiredAt, r.Life = m.ExpiredAt, m.Life })
}

func (w *writer) AddAudit(id envelope.Hash, reason string, now time.Time) error {
	return w.edit(id, func(r *row) {
		r.AuditedAt = now
		w.tx.Queue("INSERT INTO saipost_audits (seat, message, at, reason) VALUES ($1, $2, $3, $4)",
			r.To, id[:], seconds(now), []byte(reason))
	})
}

func (w *writer) ChangeSettings(seat string, change postoffice.SettingsChange, _ time.Time) error {
	if w.seats[seat] == nil {
		return errOutOfScope
	}
	before, err := w.Settings(seat)
	if err != nil {
		return err
	}
	w.writes++
	w.settings[seat] = before.With(change)
	encoded, err := json.Marshal(w.settings[seat])
	w.tx.Queue("INSERT INTO saipost_settings VALUES ($1, $2) ON CONFLICT (seat) DO UPDATE SET settings = $2",
		seat, encoded)
	return err
}

func (w *writer) Opens(name string) store.Meter {
	if seat := w.seats[name]; seat != nil {
		return seat.opens
	}
	return w.reader.Opens(name)
}

func (w *writer) CountOpen(name string, now time.Time) error {
	seat := w.seats[name]
	if seat == nil {
		return errOutOfScope
	}
	w.writes++
	seat.opens = seat.opens.With(now, when.Day)
	return nil
}
