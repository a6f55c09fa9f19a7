package office

import (
	"sync"
	"time"
)

const (
	// maxHolding bounds the queue for the quarantine, which syncs one entry at a time. Forgeries
	// that queued without end would take the memory and connections that honest mail needs.
	maxHolding = 64
	// After holdBurst entries the quarantine takes one each holdEvery, as honest mail's syncs wait behind its own.
	holdBurst = 1000
	holdEvery = 100 * time.Millisecond
	// maxHoldWait is how long an entry waits for its turn. A sender of one at a time never has to wait longer.
	maxHoldWait = time.Second
	// maxBatchHolding is how long one batch may spend at the quarantine, while its good mail waits for the answer.
	maxBatchHolding = 5 * time.Second
)

// intake limits what goes into the quarantine. It goes by the monotonic clock, not by the office's.
type intake struct {
	mu      sync.Mutex
	holding int       // entries that are at the quarantine, or queue for it
	paidAt  time.Time // when the whole burst is to be had again
}

// enter waits for an entry's turn, or reports at once that it has none. After true, call leave.
func (in *intake) enter() bool {
	wait, ok := in.book(time.Now())
	time.Sleep(wait)
	return ok
}

func (in *intake) book(now time.Time) (wait time.Duration, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	owed := max(0, in.paidAt.Sub(now)) + holdEvery
	if wait = owed - holdBurst*holdEvery; wait > maxHoldWait || in.holding == maxHolding {
		return 0, false
	}
	in.holding, in.paidAt = in.holding+1, now.Add(owed)
	return wait, true
}

func (in *intake) leave() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.holding--
}
