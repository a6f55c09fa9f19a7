package pg

import (
	"context"
	"slices"
	"sync"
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
	// lockPatience is how long a group queues for its seats, behind other daemons, before it goes on without those that are held.
	lockPatience = "100ms"
	// A delivery whose seat is held looks again every lookAgain, queues again every queueAgain, and ends at giveUp.
	lookAgain  = 10 * time.Millisecond
	queueAgain = 2 * time.Second
	giveUp     = 20 * time.Second
)

type delivery struct {
	store.Carried
	terms  store.Terms
	queued time.Time
	tried  bool // and left for a later group

	filed  store.Message
	repeat bool
	err    error
	done   chan struct{}
}

func (d *delivery) carried() *store.Carried { return &d.Carried }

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

func (p *post) take() (mail []*delivery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	mail, p.queue = p.queue, nil
	return mail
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

// group is the deliveries that share a commit.
type group struct {
	mail    []*delivery
	parties []string
	held    []string // those of the parties that another transaction had when they were last asked for
}

// commit ends every delivery whose seats it can lock. It does not wait for seats that were held, and returns what is left and what is held now.
func (s *pgStore) commit(ctx context.Context, g group) (left []*delivery, held []string) {
	messages := column(g.mail, (*delivery).carried)
	var f *filing
	var ended []*delivery
	err := s.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		seats := locked{}
		s.roster.demand(&tx.Batch)
		tx.Queue("SET LOCAL lock_timeout = '" + lockPatience + "'")
		seats.lock(tx, slices.DeleteFunc(slices.Clone(g.parties), func(name string) bool { return slices.Contains(g.held, name) }), waiting)
		if len(g.held) > 0 {
			seats.lock(tx, g.held, skipping)
		}
		if f, err = lookUp(tx, seats, messages); err != nil {
			return err
		}
		ended, left = nil, nil
		size := 0
		for _, d := range g.mail {
			if seats[d.From] == nil || seats[d.To] == nil || size >= maxGroupBytes {
				left = append(left, d)
			} else {
				d.filed, d.repeat, d.err = f.deliver(&d.Carried, d.terms)
				ended, size = append(ended, d), size+len(d.Container)
			}
		}
		return f.write()
	})
	switch {
	case postgres.LockTimedOut(err):
		return g.mail, g.parties
	case err != nil:
		end(g.mail, err)
		return nil, nil
	}
	s.spread(f.grown())
	end(ended, nil)
	held = slices.DeleteFunc(slices.Clone(g.parties), func(name string) bool { return f.seats[name] != nil })
	if err := s.makeHeld(ctx, held); err != nil {
		end(left, err)
		return nil, nil
	}
	return left, held
}

// makeHeld gives a row to any seat that only looked held because it has had no mail. It waits for nobody who is doing the same.
func (s *pgStore) makeHeld(ctx context.Context, held []string) error {
	if len(held) == 0 {
		return nil
	}
	err := s.read(ctx, func(b *pgx.Batch) {
		b.Queue(hasty + ", set_config('lock_timeout', '1ms', true)") // the commit of its first mail makes the row durable
		makeSeats(b, held)
	})
	if postgres.LockTimedOut(err) {
		return nil
	}
	return err
}

func (s *pgStore) Load(ctx context.Context, carried []store.Carried) (added int, err error) {
	messages := column(carried, func(m store.Carried) *store.Carried { return &m })
	var f *filing
	err = s.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		seats := locked{}
		makeSeats(&tx.Batch, partiesOf(messages))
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
