package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	// sweepBudget keeps the office's lock free for a hook, which has 2 seconds.
	sweepBudget = 150 * time.Millisecond
	// sweepDelay lets the calls that belong to one piece of work end before a client that lives on sweeps.
	sweepDelay = 10 * time.Second
)

// dueSweep is a sweep that the client found due while it had the office's files open.
type dueSweep struct {
	off   bool       // none is ever found
	mu    sync.Mutex // held while it runs
	timer *time.Timer
}

// noticeDueSweep is called with the office open, and so only where no daemon sweeps it.
func (c *Client) noticeDueSweep(ctx context.Context, o *office.Office) {
	if c.due.off {
		return
	}
	_, due, _ := o.NextSweep(ctx) // what cannot be read now is read at the next call
	if !due {
		return
	}
	c.due.mu.Lock()
	defer c.due.mu.Unlock()
	if c.due.timer == nil {
		c.due.timer = time.AfterFunc(sweepDelay, func() { c.SweepIfDue(context.WithoutCancel(ctx)) })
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

// SweepIfDue does a short turn of the office's own sweeping, if an earlier call found that due with no daemon running.
// Otherwise it costs nothing. A client calls it by itself 10 seconds after such a call, so only a program that ends
// sooner need do so, once its work is done. It waits for no other process; Status tells of sweeps that fail.
func (c *Client) SweepIfDue(ctx context.Context) {
	c.due.mu.Lock()
	defer c.due.mu.Unlock()
	if !c.due.cancel() {
		return
	}
	err := crash.Guard(func() error { return c.sweepInPassing(ctx) }) // on the timer, a panic would end the program
	if err != nil {
		code := string(refusal.From(err).Code)
		c.log.Warn("the office's own sweep did not finish; see `saipost status`", "code", code)
	}
}

// sweepInPassing does nothing, and the sweep stays due, if the office is busy or has been moved away meanwhile.
func (c *Client) sweepInPassing(ctx context.Context) (err error) {
	if c.home.Check() != nil {
		return nil
	}
	o, release, err := local.Open(c.home, c.log, 0)
	if err != nil {
		return nil
	}
	defer func() { err = errors.Join(err, release()) }()
	report, err := o.SweepInPassing(ctx, sweepBudget)
	if err == nil && len(report.Problems) > 0 {
		return &report.Problems[0].Error
	}
	return err
}
