package pg

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const (
	// maxGroup and maxGroupBytes bound the deliveries that share one commit.
	maxGroup      = 512
	maxGroupBytes = 16 << 20
	// lockPatience is how long a group queues for its seats, behind other daemons, before it goes on without those
	// that are held.
	lockPatience = "100ms"
	// A delivery whose seat is held looks again every lookAgain, queues again every queueAgain, and ends at giveUp.
	lookAgain  = 10 * time.Millisecond
	queueAgain = 2 * time.Second
	giveUp     = 20 * time.Second
)

// delivery is one update of UpdateEach.
type delivery struct {
	*store.Carried
	change func(store.Tx) error
	queued time.Time
	tried  bool // and left for a later group

	err  error
	done chan struct{}
}

func (d *delivery) carried() *store.Carried { return d.Carried }

var errClosed = refusal.OfficeBusy.New("the office is closing")

func (s *pgStore) UpdateEach(_ context.Context, arriving []store.Carried, change func(store.Tx, int) error) []error {
	queued := make([]*delivery, len(arriving))
	for i := range arriving {
		queued[i] = &delivery{
			Carried: &arriving[i],
			change:  func(tx store.Tx) error { return change(tx, i) },
			queued:  time.Now(),
			done:    make(chan struct{}),
		}
	}
	select {
	case s.post <- queued:
	case <-s.closing:
		end(queued, errClosed)
	}
	return column(queued, (*delivery).wait)
}

func (d *delivery) wait() error {
	<-d.done
	return d.err
}

func end(group []*delivery, err error) {
	for _, d := range group {
		if err != nil {
			d.err = err // even a refusal may rest on a delivery that was not stored
		}
		close(d.done)
	}
}

// group is the deliveries that share a commit.
type group struct {
	mail    []*delivery
	parties []string
	held    []string // those of the parties that another transaction had when they were last asked for
}

// commit ends every delivery whose seats it can lock. It does not wait for seats that were held,
// and returns what is left and what is held now.
func (s *pgStore) commit(ctx context.Context, g group) group {
	messages := column(g.mail, (*delivery).carried)
	free := slices.DeleteFunc(slices.Clone(g.parties), func(name string) bool { return slices.Contains(g.held, name) })
	var w *writer
	var ended, left []*delivery
	err := s.db.Write(ctx, func(tx *postgres.Tx) error {
		w = writerOf(tx)
		s.roster.demand(&tx.Batch)
		tx.Queue("SET LOCAL lock_timeout = '" + lockPatience + "'")
		w.seats.lock(tx, free, waiting)
		if len(g.held) > 0 {
			w.seats.lock(tx, g.held, skipping)
		}
		w.askArrivals(messages)
		if err := tx.Send(); err != nil {
			return err
		}
		ended, left = nil, nil
		size := 0
		for _, d := range g.mail {
			if w.seats[d.From] == nil || w.seats[d.To] == nil || size >= maxGroupBytes {
				left = append(left, d)
				continue
			}
			before := w.writes
			d.err = d.change(w)
			if d.err != nil && w.writes != before { // what it wrote cannot be taken back alone
				return cmp.Or(w.err, d.err)
			}
			ended = append(ended, d)
			size += len(d.Container)
		}
		return w.flush()
	})
	switch {
	case postgres.LockTimedOut(err):
		return group{mail: g.mail, parties: g.parties, held: g.parties}
	case err != nil:
		end(g.mail, err)
		return group{parties: g.parties}
	}
	s.spread(w.grown())
	end(ended, nil)
	held := slices.DeleteFunc(slices.Clone(g.parties), func(name string) bool { return w.seats[name] != nil })
	if err := s.makeHeld(ctx, held); err != nil {
		end(left, err)
		return group{parties: g.parties}
	}
	return group{mail: left, parties: g.parties, held: held}
}

// makeHeld gives a row to any seat that only looked held because it has had no mail. It waits for nobody who
// is doing the same.
func (s *pgStore) makeHeld(ctx context.Context, held []string) error {
	if len(held) == 0 {
		return nil
	}
	err := s.db.Read(ctx, func(b *pgx.Batch) {
		// The commit of its first mail makes the row durable.
		b.Queue(hasty + ", set_config('lock_timeout', '1ms', true)")
		makeSeats(b, held)
	})
	if postgres.LockTimedOut(err) {
		return nil
	}
	return err
}
