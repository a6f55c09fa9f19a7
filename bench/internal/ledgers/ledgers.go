// Package ledgers measures a large ledger against a small one, and its verification against bare signatures.
package ledgers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

// Measure fills both ledgers, reports their rows, and fails unless each holds what was acknowledged.
func Measure(ctx context.Context, r *rig.Run) (err error) {
	var small, large office
	defer func() { err = errors.Join(err, small.close(), large.close()) }()
	if err := errors.Join(small.prepare(ctx, r, r.Small), large.prepare(ctx, r, r.Large)); err != nil {
		return err
	}
	if err := measureRequests(ctx, r, &small, &large); err != nil {
		return err
	}
	if err := errors.Join(small.count(ctx), large.count(ctx), small.measureOwn(ctx, r)); err != nil {
		return err
	}
	if large.entries <= maxRepeated && !r.Quick {
		if err := large.measureOwn(ctx, r); err != nil {
			return err
		}
	}
	return measureExport(ctx, r, &small, &large)
}

// prepare fills the ledger, and has it indexed for recall.
func (o *office) prepare(ctx context.Context, r *rig.Run, size int) error {
	if err := o.serve(ctx, r, size); err != nil {
		return err
	}
	for _, step := range []struct {
		work string
		do   func() error
	}{
		{"Signing and committing in bulk, to %d entries", func() error { return o.fill(ctx, size) }},
		{"The first recall, which indexes %d entries", func() error { return o.recallRare(ctx) }},
	} {
		start := time.Now()
		if err := step.do(); err != nil {
			return err
		}
		r.Report(measure.Alone(fmt.Sprintf(step.work, size), measure.Series{Unit: "s", Values: []float64{time.Since(start).Seconds()}}, measure.Target{}))
	}
	return nil
}
