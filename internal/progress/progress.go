// Package progress lets long work say how far it is, to whoever its context names.
package progress

import (
	"context"
	"io"
)

// Step is how far one stage of the work is. The zero value says only that the work goes on.
type Step struct {
	Doing string `json:"doing,omitempty"` // such as "verifying mail"
	Done  int64  `json:"done,omitempty"`
	Total int64  `json:"total,omitempty"` // zero if it is not known
	Bytes bool   `json:"bytes,omitempty"` // the numbers count bytes, not items
}

type watcher struct{}

// Watch returns a context whose work calls watch, on the goroutine that does the work. It must be quick.
func Watch(ctx context.Context, watch func(Step)) context.Context {
	return context.WithValue(ctx, watcher{}, watch)
}

// Watched reports whether anyone hears of Report.
func Watched(ctx context.Context) bool { return ctx.Value(watcher{}) != nil }

// Report tells the watcher, if there is one.
func Report(ctx context.Context, step Step) {
	if watch, ok := ctx.Value(watcher{}).(func(Step)); ok {
		watch(step)
	}
}

// Meter reports the bytes of one stage, which may come from several readers in turn.
type Meter struct {
	ctx  context.Context
	step Step
}

// NewMeter starts a stage of total bytes.
func NewMeter(ctx context.Context, doing string, total int64) *Meter {
	return &Meter{ctx, Step{Doing: doing, Total: total, Bytes: true}}
}

// Write counts p. It fails once the context has ended, which stops the copy that it meters.
func (m *Meter) Write(p []byte) (int, error) {
	m.step.Done += int64(len(p))
	Report(m.ctx, m.step)
	return len(p), m.ctx.Err()
}

// Reader counts what is read from r.
func (m *Meter) Reader(r io.Reader) io.Reader { return io.TeeReader(r, m) }
