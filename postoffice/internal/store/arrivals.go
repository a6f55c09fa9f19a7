package store

import "sync"

// Arrivals wakes those who wait for mail. The zero value is ready.
type Arrivals struct {
	mu   sync.Mutex
	next map[string]chan struct{}
}

// Arrival implements Mail.
func (a *Arrivals) Arrival(inbox string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next == nil {
		a.next = map[string]chan struct{}{}
	}
	if a.next[inbox] == nil {
		a.next[inbox] = make(chan struct{})
	}
	return a.next[inbox]
}

// Announce wakes those who wait for these inboxes.
func (a *Arrivals) Announce(inboxes ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, inbox := range inboxes {
		if waiting := a.next[inbox]; waiting != nil {
			close(waiting)
			delete(a.next, inbox)
		}
	}
}

// AnnounceAll wakes everybody.
func (a *Arrivals) AnnounceAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, waiting := range a.next {
		close(waiting)
	}
	clear(a.next)
}
