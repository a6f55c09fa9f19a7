package mcp

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"
)

// holdLimit is the longest that a result waits for its acts.
const holdLimit = 2 * time.Second

// output is where results go. It lets a tool act once its result has really been written out.
type output struct {
	w       io.Writer
	writing sync.Mutex

	closing sync.Once
	closed  chan struct{}
	acting  sync.WaitGroup

	mu      sync.Mutex
	pending map[frame]acts
}

// acts wait for what becomes of a result.
type acts struct{ ifSent, ifCancelled []func() }

func newOutput(w io.Writer) *output {
	return &output{w: w, closed: make(chan struct{}), pending: map[frame]acts{}}
}

// once calls act when the result that holds f is out, and never if its call was cancelled.
func (o *output) once(f frame, act func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	due := o.pending[f]
	due.ifSent = append(due.ifSent, act)
	o.pending[f] = due
}

// unless calls undo if the result that holds f is dropped, as its call was cancelled.
func (o *output) unless(f frame, undo func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	due := o.pending[f]
	due.ifCancelled = append(due.ifCancelled, undo)
	o.pending[f] = due
}

// drop is writeLine for the answer to a call that was cancelled.
func (o *output) drop(message []byte) {
	for _, undo := range o.takeActs(message).ifCancelled {
		o.acting.Go(undo)
	}
}

func (o *output) takeActs(message []byte) (taken acts) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for f, due := range o.pending {
		if bytes.Contains(message, []byte(f.marker)) {
			taken.ifSent = append(taken.ifSent, due.ifSent...)
			taken.ifCancelled = append(taken.ifCancelled, due.ifCancelled...)
			delete(o.pending, f)
		}
	}
	return taken
}

// writeLine holds a message's last bytes back while its acts run, so that a host which sees the result
// finds them done. If the office is busy they go on afterwards, as a host that waits too long drops the result.
func (o *output) writeLine(message []byte) error {
	o.writing.Lock()
	defer o.writing.Unlock()
	due, rest := o.takeActs(message).ifSent, slices.Concat(message, []byte("\n"))
	if due != nil {
		n, err := o.w.Write(rest[:len(rest)-len("}\n")])
		if err != nil {
			return err
		}
		rest = rest[n:]
		o.start(due)
	}
	_, err := o.w.Write(rest)
	return err
}

func (o *output) start(due []func()) {
	done := make(chan struct{})
	o.acting.Go(func() {
		defer close(done)
		for _, act := range due {
			act()
		}
	})
	select {
	case <-done:
	case <-time.After(holdLimit):
	}
}

// Close tells the acts that are still trying that their next attempt is the last.
func (o *output) Close() error {
	o.closing.Do(func() { close(o.closed) })
	return nil
}
