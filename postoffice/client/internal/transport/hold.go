package transport

import (
	"sync"
	"time"

	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	// maxIdleHold is how long the office stays open with no call. A pause that long is not work
	// between two calls: the program is blocked, on a terminal, a pipe or anything else.
	maxIdleHold = 100 * time.Millisecond
	// maxHold is how long calls may share an opening. It leaves a hook, which has 2 seconds, time for its own.
	maxHold = time.Second
)

// openOffice is the office's files, open and locked in this process.
type openOffice struct {
	office  *office.Office
	session Session
	close   func()

	since  time.Time
	users  int
	ending bool // it takes no new user, and closes when the last leaves
	idle   *time.Timer
}

// hold lets the calls of one piece of work share an opening of the office. Its mutex guards the openOffice too.
type hold struct {
	mu      sync.Mutex
	keepers int
	overran bool // the work has outlasted maxHold, so others get their turn between any two of its calls
	open    *openOffice
}

// KeepOpen has the calls until done share one opening of the office, where no daemon runs.
func (l *Link) KeepOpen() (done func()) {
	h := &l.hold
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keepers++
	return sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.keepers--
		if h.keepers == 0 {
			h.overran = false
			h.end(h.open)
		}
	})
}

// LetGo closes the office as soon as no call uses it. Whatever is about to wait calls it first.
func (l *Link) LetGo() {
	l.hold.mu.Lock()
	defer l.hold.mu.Unlock()
	l.hold.end(l.hold.open)
}

// add starts an opening, with its first user.
func (h *hold) add(open *openOffice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	open.since = time.Now()
	open.users = 1
	h.open = open
}

// join returns the office for one more user, or nil if there is none to share.
func (h *hold) join() *openOffice {
	h.mu.Lock()
	defer h.mu.Unlock()
	open := h.open
	if open == nil || open.ending || h.keepers == 0 {
		return nil
	}
	if open.idle != nil {
		open.idle.Stop()
	}
	open.users++
	return open
}

// leave ends a use. With keep, the office may stay open for the next.
func (h *hold) leave(open *openOffice, keep bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	open.users--
	if h.keepers > 0 && time.Since(open.since) > maxHold {
		h.overran = true
	}
	switch {
	case !keep || open.ending || h.keepers == 0 || h.overran:
		h.end(open)
	case open.users == 0:
		open.idle = time.AfterFunc(maxIdleHold, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.end(open)
		})
	}
}

// end closes an opening once, when it has no user. The caller has mu.
func (h *hold) end(open *openOffice) {
	if open == nil || open != h.open {
		return
	}
	open.ending = true
	if open.users == 0 {
		h.open = nil
		open.close()
	}
}
