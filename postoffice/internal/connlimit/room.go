package connlimit

import (
	"slices"
	"sync"
	"time"
)

// room is memory that connections share. Each takes all that it needs at once, so none holds some while it waits for more.
type room struct {
	mu         *sync.Mutex // held by every caller but those of take
	free       int64
	shares     map[*Conn]share
	queue      []*claim // oldest first
	looking    bool     // a timer will call grant
	oldestNext bool     // the last to be served was the newest
}

type share struct {
	size  int64
	since time.Time
}

type claim struct {
	conn    *Conn
	size    int64
	granted chan struct{}
}

func newRoom(mu *sync.Mutex, size int64) room {
	return room{mu: mu, free: size, shares: map[*Conn]share{}}
}

// take waits until c has size bytes, and reports whether that was in time.
func (r *room) take(c *Conn, size int64) bool {
	mine := &claim{c, size, make(chan struct{})}
	r.mu.Lock()
	r.queue = append(r.queue, mine)
	r.grant()
	r.mu.Unlock()
	select {
	case <-mine.granted:
		return true
	case <-c.gone:
	case <-time.After(patience):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = slices.DeleteFunc(r.queue, func(other *claim) bool { return other == mine })
	return false
}

// grant serves the newest claim and the oldest in turn. With the oldest alone, a prompt client would wait out
// the grace of every slow one before it; with the newest alone, a stream of newcomers would starve the rest.
func (r *room) grant() {
	for len(r.queue) > 0 {
		switch {
		case r.oldestNext && r.serve(0):
			r.oldestNext = false
		case r.serve(len(r.queue) - 1):
			r.oldestNext = true
		default:
			r.grantLater()
			return
		}
	}
}

func (r *room) serve(place int) bool {
	claim := r.queue[place]
	if !claim.conn.isCut && !r.seize(claim.conn, claim.size, (*Conn).slowSince) {
		return false
	}
	r.queue = slices.Delete(r.queue, place, place+1)
	close(claim.granted)
	return true
}

func (r *room) grantLater() {
	if r.looking {
		return
	}
	r.looking = true
	time.AfterFunc(lookAgain, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.looking = false
		r.grant()
	})
}

// seize gives c its share if there is room, or can be by cutting off holders that are expendable, oldest first.
func (r *room) seize(c *Conn, size int64, expendable func(*Conn, time.Time) bool) bool {
	for r.free < size {
		var oldest *Conn
		for holder, held := range r.shares {
			if expendable(holder, held.since) && (oldest == nil || held.since.Before(r.shares[oldest].since)) {
				oldest = holder
			}
		}
		if oldest == nil {
			return false
		}
		oldest.cut()
	}
	r.free, r.shares[c] = r.free-size, share{r.shares[c].size + size, time.Now()}
	return true
}

func (r *room) release(c *Conn) {
	r.free += r.shares[c].size
	delete(r.shares, c)
}
