package server

import (
	"context"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
)

// lookEvery is how long an edit of config.toml may go unseen by a daemon that has no requests.
const lookEvery = time.Second

// sweep starts with a sweep, if the office is set to sweep at all, so that a daemon which restarts often still sweeps.
func (d daemon) sweep(ctx context.Context) {
	var last time.Time
	var mistake string
	for {
		mistake = d.logMistake(mistake)
		pause := lookEvery
		period, _ := d.office.SweepPeriod(ctx) // the health check tells of settings that cannot be read
		if period > 0 {
			pause = min(pause, period)
		}
		// The monotonic clock stands still while a laptop sleeps, and the wall clock may be set back.
		waited := max(time.Since(last), time.Since(last.Round(0)))
		if period > 0 && waited >= period && !d.putOff(ctx, period) {
			last = time.Now()
			_ = crash.Guard(func() error { // it is logged, and the next sweep may fare better
				d.sweepOnce(ctx, period)
				return nil
			})
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// putOff reports whether people may be about to save mail, as after a restore, an import or a repair.
func (d daemon) putOff(ctx context.Context, period time.Duration) bool {
	return d.options.SweepEvery == 0 && d.office.SweepIsPutOff(ctx, period)
}

// logMistake logs a mistake in config.toml unless it is the one that was logged last, and returns it.
func (d daemon) logMistake(last string) string {
	err := d.office.ConfigFault()
	if err == nil || refusal.From(err).Code.Temporary() {
		return ""
	}
	if err.Error() != last {
		d.log.Error("the settings cannot be used, so the last good ones hold", "error", err)
	}
	return err.Error()
}

func (d daemon) sweepOnce(ctx context.Context, period time.Duration) {
	report, err := d.office.SweepOnSchedule(ctx, period)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		d.log.Error("could not sweep", "error", err)
	case report.Expired > 0:
		d.log.Info("swept", "expired", report.Expired, "unread", report.ExpiredUnread)
	}
	for _, problem := range report.Problems {
		d.log.Error("the sweep left something undone", "code", string(problem.Code), "error", problem.Message)
	}
}
