package server

import (
	"context"
	"time"

	"github.com/saipost/saipost/internal/crash"
)

// freeJobs looks for leases that have run out, so that a worker which waits is given their jobs.
func (d daemon) freeJobs(ctx context.Context) {
	var failing bool
	for {
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
		err := crash.Guard(func() error { return d.office.FreeJobs(ctx) })
		if err != nil && !failing && ctx.Err() == nil {
			d.log.Error("could not free the jobs whose leases have run out", "error", err)
		}
		failing = err != nil
	}
}
