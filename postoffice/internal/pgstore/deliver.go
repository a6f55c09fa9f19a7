package pgstore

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
	// answerWithin is the longest that the answers of one group wait for the next to be on its way.
	answerWithin = 2 * time.Millisecond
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

func (p *post) isEmpty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue) == 0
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

// carrier commits one group after another.
type carrier struct {
	*pgStore
	left      []*delivery // from the last group
	held      []string    // the seats that another transaction had then
	heldSince time.Time
	answer    func() // the last group, unless that has been done
}

// carry commits deliveries until running ends. Those that arrive during one commit share the next, and a lone one waits for no timer.
func (s *pgStore) carry(running context.Context) {
	c := &carrier{pgStore: s, answer: func() {}}
	for {
		var again <-chan time.Time
		if len(c.left) > 0 {
			again = time.After(lookAgain)
		}
		select {
		case <-running.Done():
			c.answer()
			end(append(c.left, s.post.close()...), errClosed)
			return
		case <-s.post.wake:
		case <-again:
		}
		if len(c.held) == 0 || time.Since(c.heldSince) > queueAgain {
			c.held, c.heldSince = nil, time.Now()
		}
		group := slices.DeleteFunc(s.post.take(c.left), endIfLate)
		if c.left = nil; len(group) > 0 {
			c.commit(running, group)
		}
	}
}

func endIfLate(d *delivery) bool {
	late := time.Since(d.queued) > giveUp
	if late {
		end([]*delivery{d}, refusal.DatabaseUnavailable.New("mail from %s to %s has waited %v for the database, or for a transaction that holds either seat", d.From, d.To, giveUp))
	}
	return late
}

// commit ends every delivery whose seats it can lock, and leaves the others. It does not wait for seats that were held.
func (c *carrier) commit(ctx context.Context, group []*delivery) {
	messages := column(group, func(d *delivery) *store.Carried { return &d.Carried })
	parties := partiesOf(messages)
	var f *filing
	var ended, left []*delivery
	err := c.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		seats := locked{}
		tx.Queue("SET LOCAL lock_timeout = '" + lockPatience + "'")
		seats.lock(tx, slices.DeleteFunc(slices.Clone(parties), func(name string) bool { return slices.Contains(c.held, name) }), waiting)
		if len(c.held) > 0 {
			seats.lock(tx, c.held, skipping)
		}
		if f, err = lookUp(tx, seats, messages); err != nil {
			return err
		}
		ended, left = nil, nil
		size := 0
		for _, d := range group {
			if seats[d.From] == nil || seats[d.To] == nil || size >= maxGroupBytes {
				left = append(left, d)
			} else {
				d.filed, d.repeat, d.err = f.deliver(&d.Carried, d.terms)
				ended, size = append(ended, d), size+len(d.Container)
			}
		}
		defer c.answer()
		return f.write()
	})
	switch {
	case postgres.LockTimedOut(err):
		c.left, c.held = group, parties
	case err != nil:
		c.held = nil
		end(group, err)
	default:
		c.spread(f.grown())
		c.answerSoon(ended)
		c.left, c.held = left, slices.DeleteFunc(parties, func(name string) bool { return f.seats[name] != nil })
		c.makeHeld(ctx)
	}
}

// answerSoon lets a group that is waiting lock its seats first. Senders who have their answers bring more mail to verify,
// which should be done while the server writes that group, and not keep this goroutine from sending it.
func (c *carrier) answerSoon(ended []*delivery) {
	c.answer = sync.OnceFunc(func() { end(ended, nil) })
	if c.post.isEmpty() {
		c.answer()
	} else {
		time.AfterFunc(answerWithin, c.answer)
	}
}

// makeHeld gives a row to any seat that only looked held because it has had no mail. It waits for nobody who is doing the same.
func (c *carrier) makeHeld(ctx context.Context) {
	if len(c.held) == 0 {
		return
	}
	err := c.read(ctx, func(b *pgx.Batch) {
		b.Queue(hasty + ", set_config('lock_timeout', '1ms', true)") // the commit of its first mail makes the row durable
		makeSeats(b, c.held)
	})
	if err != nil && !postgres.LockTimedOut(err) {
		end(c.left, err)
		c.left = nil
	}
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
