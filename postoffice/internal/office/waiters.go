package office

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/saipost/saipost/postoffice/internal/store"
)

// A daemon among others tells them who waits at it, by notes that run out if it dies. It writes those aside and
// all at once, so that no wait is slowed, and one that ends quickly writes nothing.
const (
	publishEvery = 250 * time.Millisecond
	renewAfter   = 5 * time.Second
	publishedFor = 3 * renewAfter
)

// waiters counts the requests of each seat that are blocked here.
type waiters struct {
	mu         sync.Mutex
	bySeat     map[string]int
	publishing bool
}

// isShared reports whether other daemons may serve the same store.
func (o *Office) isShared() bool { return o.config.Database != "" }

// BeginWait has the caller count as waiting, until end.
func (o *Office) BeginWait(c Caller) (end func()) {
	if c.operator {
		return func() {}
	}
	w := &o.waiters
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bySeat == nil {
		w.bySeat = map[string]int{}
	}
	w.bySeat[c.seat]++
	if o.isShared() && !w.publishing {
		w.publishing = true
		go o.publishWaiters()
	}
	return func() {
		o.sightings.change(c.seat, func(s *sighting) { s.seen = o.now() })
		w.mu.Lock()
		defer w.mu.Unlock()
		w.bySeat[c.seat]--
		if w.bySeat[c.seat] == 0 {
			delete(w.bySeat, c.seat)
		}
	}
}

func (o *Office) isWaiting(seat string, noted notes, now time.Time) bool {
	o.waiters.mu.Lock()
	here := o.waiters.bySeat[seat] > 0
	o.waiters.mu.Unlock()
	left := noted[store.WaitingUntil(seat)].At.Sub(now)
	elsewhere := left > 0 && left < publishedFor+maxSkew
	return here || elsewhere || o.config.IsPolling != nil && o.config.IsPolling(seat)
}

// publishWaiters runs until nobody waits, and the store has been told so.
func (o *Office) publishWaiters() {
	published := map[string]time.Time{}
	for goOn := true; goOn; {
		time.Sleep(publishEvery)
		o.waiters.mu.Lock()
		waiting := maps.Clone(o.waiters.bySeat)
		goOn = len(waiting)+len(published) > 0
		o.waiters.publishing = goOn
		o.waiters.mu.Unlock()
		o.publish(waiting, published)
	}
}

// publish brings published, which has when each seat's note was written, up to date. If a seat also waits at
// another daemon, that one's next renewal undoes the clearing of its note.
func (o *Office) publish(waiting map[string]int, published map[string]time.Time) {
	now := o.now()
	var changes []store.Noted
	for seat := range published {
		if waiting[seat] == 0 {
			changes = append(changes, store.Noted{What: store.WaitingUntil(seat)}, store.Noted{What: store.Seen(seat), At: now})
			delete(published, seat)
		}
	}
	for seat := range waiting {
		if now.Sub(published[seat]).Abs() >= renewAfter {
			changes = append(changes, store.Noted{What: store.WaitingUntil(seat), At: now.Add(publishedFor)})
			published[seat] = now
		}
	}
	if len(changes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewAfter)
	defer cancel()
	if err := o.store.PutNotes(ctx, changes...); err != nil {
		o.config.Log.Debug("could not tell other daemons who is waiting", "error", err)
	}
}
