package transport

import (
	"context"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	// sweepBudget keeps the office's lock free for a hook, which has 2 seconds.
	sweepBudget = 150 * time.Millisecond
	// sweepDelay lets the calls that belong to one piece of work end before a client that lives on sweeps.
	sweepDelay = 10 * time.Second
)

// dueSweep is a sweep that the link found due while it had the office's files open.
type dueSweep struct {
	mu    sync.Mutex // held while it runs
	timer *time.Timer
}

// noticeDueSweep is called with the office open, and so only where no daemon sweeps it.
func (l *Link) noticeDueSweep(ctx context.Context, o *office.Office) {
	if l.config.NoSweep {
		return
	}
	_, due, _ := o.NextSweep(ctx) // what cannot be read now is read at the next call
	if !due {
		return
	}
	l.due.mu.Lock()
	defer l.due.mu.Unlock()
	if l.due.timer == nil {
		l.due.timer = time.AfterFunc(sweepDelay, func() { l.SweepIfDue(context.WithoutCancel(ctx)) })
	}
}

// cancel reports whether a sweep was waiting. The caller has mu.
func (d *dueSweep) cancel() bool {
	if d.timer == nil {
		return false
	}
	d.timer.Stop()
	d.timer = nil
	return true
}

// SweepIfDue does a short turn of the office's own sweeping, if an earlier call found that due.
func (l *Link) SweepIfDue(ctx context.Context) {
	l.due.mu.Lock()
	defer l.due.mu.Unlock()
	if !l.due.cancel() {
		return
	}
	err := crash.Guard(func() error { return l.sweepInPassing(ctx) }) // on the timer, a panic would end the program
	if err != nil {
		code := string(refusal.From(err).Code)
		l.config.Log.Warn("the office's own sweep did not finish; see `saipost status`", "code", code)
	}
}

// sweepInPassing does nothing, and the sweep stays due, if the office is busy or has been moved away meanwhile.
func (l *Link) sweepInPassing(ctx context.Context) (err error) {
	if l.config.Home.Check() != nil {
		return nil
	}
	open := l.hold.join()
	if open == nil {
		open, err = l.open(ctx)
	}
	if err != nil {
		return nil
	}
	defer l.hold.leave(open, false)
	report, err := open.office.SweepInPassing(ctx, sweepBudget)
	if err == nil && len(report.Problems) > 0 {
		return &report.Problems[0].Error
	}
	return err
}
