// Package jobs measures taking and finishing jobs, through the Go client and the real daemon on its socket.
package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

const (
	workers = 20
	// textSize is that of a job's text, and of its result.
	textSize = 512
	// perTrial pays for two writes of the file store's index, at four events a job.
	perTrial = 4096
	// messagesPerJob scales the sizes that a run gives to stores of mail.
	messagesPerJob = 10
)

// The finished jobs that a small and a large office start a trial with.
func small(r *rig.Run) int { return r.Small / messagesPerJob }
func large(r *rig.Run) int { return r.Large / messagesPerJob }

// OnFiles compares a large office in files with a small one.
func OnFiles(ctx context.Context, r *rig.Run) error { return atScale(ctx, r, files) }

// OnPostgreSQL compares a large office with a small one, each on a server of its own.
func OnPostgreSQL(ctx context.Context, r *rig.Run) error {
	if !pgrig.Installed() {
		r.Progress("left out, as PostgreSQL's initdb is not installed")
		return nil
	}
	return atScale(ctx, r, postgres)
}

// atScale gives the small side a new office for each trial, as a trial more than doubles it.
func atScale(ctx context.Context, r *rig.Run, in store) (err error) {
	big, err := newTeam(ctx, r, "large", in)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, big.close(ctx)) }()
	for big.finished < large(r) {
		r.Progress(fmt.Sprintf("%d of %d jobs finished", big.finished, large(r)))
		if _, err := big.finish(ctx, min(perTrial, large(r)-big.finished)); err != nil {
			return err
		}
	}
	costOf := func(name string, trial func() (float64, error)) measure.Side {
		return measure.Side{Name: name, Unit: "µs each", Trial: func() (float64, error) {
			rate, err := trial()
			return 1e6 / rate, err
		}}
	}
	cost, err := measure.InTurn(r.Rounds,
		costOf("large", func() (float64, error) { return big.finish(ctx, r.Scaled(perTrial)) }),
		costOf(fmt.Sprint("at ", small(r)), func() (float64, error) { return inSmallOffice(ctx, r, in) }))
	if err != nil {
		return err
	}
	work := fmt.Sprintf("Take and finish on %s, at %d finished", in, large(r))
	r.Report(measure.Ratio(work, cost[0], cost[1], measure.Target{AtMost: 1.25}))
	return nil
}

// inSmallOffice returns the jobs a second of one trial in a new office.
func inSmallOffice(ctx context.Context, r *rig.Run, in store) (rate float64, err error) {
	t, err := newTeam(ctx, r, "small", in)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, t.close(ctx)) }()
	if _, err := t.finish(ctx, small(r)); err != nil {
		return 0, err
	}
	return t.finish(ctx, r.Scaled(perTrial))
}
