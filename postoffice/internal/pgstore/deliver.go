package pgstore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const (
	// maxGroup and maxGroupBytes bound the deliveries that share one commit.
	maxGroup      = 512
	maxGroupBytes = 16 << 20
	// lockPatience is how long a group queues for its seats, behind other daemons, before it goes on without those that are held.
	lockPatience = "100ms"
	// A delivery whose seat is held looks again every lookAgain, queues again every queueAgain, and ends at giveUp.
	lookAgain  = 10 * time.Millisecond
	queueAgain = 2 * time.Second
	giveUp     = 20 * time.Second

	lockTimedOut = "55P03"
)

type delivery struct {
	store.Carried
	terms  store.Terms
	queued time.Time

	filed  store.Message
	repeat bool
	err    error
	done   chan struct{}
}

// post is the deliveries that wait for the next commit.
type post struct {
	mu     sync.Mutex
	queue  []*delivery
	closed bool
	wake   chan struct{}
}

var errClosed = refusal.OfficeBusy.New("the office is closing")

func (s *pgStore) Post(_ context.Context, now time.Time, mail ...store.Posting) []store.Filed {
	all, queued := make([]delivery, len(mail)), make([]*delivery, 0, len(mail))
	for i := range mail {
		d := &all[i]
		if d.Carried, d.err = mail[i].Arriving(now); d.err == nil {
			d.terms, d.queued, d.done = mail[i].Terms, time.Now(), make(chan struct{})
			queued = append(queued, d)
		}
	}
	if !s.post.add(queued) {
		end(queued, errClosed)
	}
	for _, d := range queued {
		<-d.done
	}
	filed := make([]store.Filed, len(mail))
	for i := range all {
		filed[i] = store.Filed{Message: all[i].filed, Repeat: all[i].repeat, Err: all[i].err}
	}
	return filed
}

// add reports false if the post is closed.
func (p *post) add(mail []*delivery) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.queue = append(p.queue, mail...)
		nudge(p.wake)
	}
	return !p.closed
}

// take adds the oldest deliveries to those that were left over, up to a group.
func (p *post) take(group []*delivery) []*delivery {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken, size := 0, 0
	for ; taken < min(len(p.queue), maxGroup) && size < maxGroupBytes; taken++ {
		size += len(p.queue[taken].Container)
	}
	group, p.queue = append(group, p.queue[:taken]...), slices.Clone(p.queue[taken:])
	if len(p.queue) > 0 {
		nudge(p.wake)
	}
	return group
}

func (p *post) close() []*delivery {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.queue
}

func end(group []*delivery, err error) {
	for _, d := range group {
		if err != nil {
			d.repeat, d.err = false, err // even a refusal may rest on a delivery that was not stored
		}
		close(d.done)
	}
}

// carry commits deliveries until running ends. Those that arrive during one commit share the next, and none waits for a timer.
func (s *pgStore) carry(running context.Context) {
	var left []*delivery // their seats are held by another transaction
	var held []string
	var heldSince time.Time
	for {
		var again <-chan time.Time
		if len(left) > 0 {
			again = time.After(lookAgain)
		}
		select {
		case <-running.Done():
			end(append(left, s.post.close()...), errClosed)
			return
		case <-s.post.wake:
		case <-again:
		}
		if len(held) == 0 || time.Since(heldSince) > queueAgain {
			held, heldSince = nil, time.Now()
		}
		if group := s.post.take(left); len(group) > 0 {
			left, held = s.commitGroup(running, group, held)
		}
		left = slices.DeleteFunc(left, func(d *delivery) bool {
			late := time.Since(d.queued) > giveUp
			if late {
				end([]*delivery{d}, refusal.DatabaseUnavailable.New("another transaction has held the mail of %s or %s for %v", d.From, d.To, giveUp))
			}
			return late
		})
	}
}

// commitGroup ends every delivery whose seats it can lock. It does not wait for those that were held, and returns those that are now.
func (s *pgStore) commitGroup(ctx context.Context, group []*delivery, wereHeld []string) (left []*delivery, held []string) {
	messages := column(group, func(d *delivery) *store.Carried { return &d.Carried })
	parties := partiesOf(messages)
	var f *filing
	var ended []*delivery
	var timedOut bool
	err := s.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		defer func() {
			server := new(pgconn.PgError)
			timedOut = errors.As(err, &server) && server.Code == lockTimedOut
		}()
		seats := locked{}
		tx.Queue("SET LOCAL lock_timeout = '" + lockPatience + "'")
		seats.lock(tx, slices.DeleteFunc(slices.Clone(parties), func(name string) bool { return slices.Contains(wereHeld, name) }), waiting)
		if len(wereHeld) > 0 {
			seats.lock(tx, wereHeld, skipping)
		}
		if f, err = lookUp(tx, seats, messages); err != nil {
			return err
		}
		ended, left = nil, nil
		for _, d := range group {
			if seats[d.From] == nil || seats[d.To] == nil {
				left = append(left, d)
			} else {
				d.filed, d.repeat, d.err = f.deliver(&d.Carried, d.terms)
				ended = append(ended, d)
			}
		}
		if held = slices.DeleteFunc(slices.Clone(parties), func(name string) bool { return seats[name] != nil }); len(held) > 0 {
			makeSeats(tx, held) // a seat that has had no mail looks the same
		}
		return f.write()
	})
	switch {
	case timedOut:
		return group, parties
	case err != nil:
		end(group, err)
		return nil, nil
	}
	s.spread(f.grown())
	end(ended, nil)
	return left, held
}

func (s *pgStore) Load(ctx context.Context, carried []store.Carried) (added int, err error) {
	messages := column(carried, func(m store.Carried) *store.Carried { return &m })
	var f *filing
	err = s.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		seats := locked{}
		makeSeats(tx, partiesOf(messages))
		seats.lock(tx, partiesOf(messages), waiting)
		if f, err = lookUp(tx, seats, messages); err != nil {
			return err
		}
		for _, m := range messages {
			if f.repeat(m) == nil {
				f.add(m)
			}
		}
		return f.write()
	})
	if err != nil {
		return 0, err
	}
	s.spread(f.grown())
	return len(f.added), nil
}
