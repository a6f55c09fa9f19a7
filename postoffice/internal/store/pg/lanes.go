package pg

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
)

const (
	// maxLanes is how many groups commit at once, so that one is written while another waits for the disk or a standby.
	maxLanes = 2
	// worthALane is the fewest deliveries that start beside a running group, as a commit costs about as much as
	// that many.
	// Fewer wait for that group, but only until it has taken slowGroup.
	worthALane = 16
	slowGroup  = 20 * time.Millisecond
	// manyWaiting is too many to look through for each that arrives. They are looked through when a group ends,
	// and every lookAgain.
	manyWaiting = 128
)

// lanes sorts deliveries into groups that share no seat, and so never wait for each other.
type lanes struct {
	waiting []*delivery // oldest first
	running int
	started time.Time       // the latest group
	busy    map[string]bool // the parties of the running groups

	held      map[string]bool // by other transactions, or without a row
	heldSince time.Time
	retry     bool // what was left for them may start a group again
}

// carry commits deliveries until running ends. Those that arrive during one commit share a later one, and a
// lone one waits for no timer.
func (s *pgStore) carry(running context.Context) {
	l := lanes{busy: map[string]bool{}, held: map[string]bool{}}
	outcomes := make(chan group, maxLanes)
	var again <-chan time.Time
	for {
		post := s.post
		if l.running == maxLanes || len(l.waiting) > manyWaiting {
			post = nil
		}
		if again == nil && (len(l.waiting) > 0 || post == nil) {
			again = time.After(lookAgain)
		}
		select {
		case <-running.Done():
			for l.running > 0 {
				l.finish(<-outcomes)
			}
			end(l.waiting, errClosed)
			return
		case mail := <-post:
			l.waiting = append(l.waiting, mail...)
		case <-again:
			again, l.retry = nil, true
		case o := <-outcomes:
			l.finish(o)
		}
		for more := true; more; {
			select {
			case mail := <-s.post:
				l.waiting = append(l.waiting, mail...)
			default:
				more = false
			}
		}
		now := time.Now()
		l.waiting = slices.DeleteFunc(l.waiting, func(d *delivery) bool { return d.endIfLate(now) })
		for g := l.next(now); len(g.mail) > 0; g = l.next(now) {
			go func() { outcomes <- s.commit(running, g) }()
		}
	}
}

// next starts a group, if one should start now.
func (l *lanes) next(now time.Time) (g group) {
	fewest := 1
	if l.running > 0 && now.Sub(l.started) < slowGroup {
		fewest = worthALane
	}
	if l.running == maxLanes || len(l.waiting) < fewest {
		return group{}
	}
	var rest []*delivery
	blocked, fresh, size := maps.Clone(l.busy), 0, 0
	for _, d := range l.waiting {
		if blocked[d.From] || blocked[d.To] || fresh == maxGroup || size >= maxGroupBytes {
			blocked[d.From], blocked[d.To] = true, true // so that each seat's mail stays in order
			rest = append(rest, d)
			continue
		}
		g.mail = append(g.mail, d)
		if !d.tried {
			fresh++
			size += len(d.Container)
		}
	}
	retrying := l.retry && len(g.mail) > fresh
	if fresh < fewest && !retrying {
		return group{}
	}
	if len(l.held) == 0 || now.Sub(l.heldSince) > queueAgain {
		l.held, l.heldSince = map[string]bool{}, now
	}
	g.parties = partiesOf(column(g.mail, (*delivery).carried))
	for _, name := range g.parties {
		l.busy[name] = true
		if l.held[name] {
			g.held = append(g.held, name)
		}
	}
	l.waiting, l.running, l.started, l.retry = rest, l.running+1, now, false
	return g
}

// finish takes what commit has left of a group.
func (l *lanes) finish(o group) {
	for _, name := range o.parties {
		delete(l.busy, name)
		delete(l.held, name)
	}
	for _, name := range o.held {
		l.held[name] = true
	}
	for _, d := range o.mail {
		d.tried = true
	}
	l.waiting, l.running = slices.Concat(o.mail, l.waiting), l.running-1
}

func (d *delivery) endIfLate(now time.Time) bool {
	late := now.Sub(d.queued) > giveUp
	if late {
		const text = "mail from %s to %s has waited %v for the database, or for a transaction that holds either seat"
		end([]*delivery{d}, refusal.DatabaseUnavailable.New(text, d.From, d.To, giveUp))
	}
	return late
}
