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
	pending map[frame][]func()
}

func newOutput(w io.Writer) *output {
	return &output{w: w, closed: make(chan struct{}), pending: map[frame][]func(){}}
}

// once calls act when the result that holds f is out, and never if its call was cancelled.
func (o *output) once(f frame, act func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending[f] = append(o.pending[f], act)
}

func (o *output) takeActs(message []byte) (acts []func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for f, due := range o.pending {
		if bytes.Contains(message, []byte(f.marker)) {
			acts = append(acts, due...)
			delete(o.pending, f)
		}
	}
	return acts
}

// writeLine holds a message's last bytes back while its acts run, so that a host which sees the result
// finds them done. If the office is busy they go on afterwards, as a host that waits too long drops the result.
func (o *output) writeLine(message []byte) error {
	o.writing.Lock()
	defer o.writing.Unlock()
	acts, rest := o.takeActs(message), slices.Concat(message, []byte("\n"))
	if acts != nil {
		n, err := o.w.Write(rest[:len(rest)-len("}\n")])
		if err != nil {
			return err
		}
		rest = rest[n:]
		o.start(acts)
	}
	_, err := o.w.Write(rest)
	return err
}

func (o *output) start(acts []func()) {
	done := make(chan struct{})
	o.acting.Go(func() {
		defer close(done)
		for _, act := range acts {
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
