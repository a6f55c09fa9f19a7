package mail

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/postoffice"
)

const (
	duePerSweep  = 1000
	perFullSweep = 100_000
)

// allocated is the bytes of the blocks under a folder.
func allocated(ctx context.Context, path ...string) (float64, error) {
	out, err := rig.Output(exec.CommandContext(ctx, "du", "-sk", filepath.Join(path...)))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, err = fmt.Sscan(string(out), &kib)
	return kib * 1024, err
}

func bytesOf(name string, value float64) measure.Series {
	return measure.Series{Name: name, Unit: "bytes", Values: []float64{value}}
}

func (s *scale) disk(ctx context.Context) error {
	size, err := allocated(ctx, s.large.Home)
	if err == nil {
		s.run.Report(measure.Ratio(s.at("Disk for each live message"), bytesOf("the whole office", size/float64(s.large.accepted)),
			bytesOf("its container", float64(len(s.smallMail[0]))), measure.Target{AtMost: 1.6}))
	}
	return err
}

// sweep returns its milliseconds, and fails unless it expired just what was due.
func (o *office) sweep(ctx context.Context, due int) (float64, error) {
	return measure.Latency(1, func(int) error {
		report, err := o.operator.Sweep(ctx, postoffice.Sweep{})
		if err == nil && (report.Expired != int64(due) || len(report.Problems) > 0) {
			err = fmt.Errorf("the sweep expired %d of %d, with the problems %v", report.Expired, due, report.Problems)
		}
		return err
	})
}

func (s *scale) sweeping(ctx context.Context) error {
	due := s.run.Scaled(duePerSweep)
	err := s.compare(fmt.Sprintf("A sweep with %d due", due), milliseconds, 2, func(o *office) (float64, error) {
		letters, err := s.seal(due, dueAtOnce)
		if err == nil {
			_, err = o.deliver(ctx, letters, inBatches)
		}
		if err != nil {
			return 0, err
		}
		return o.sweep(ctx, due)
	})
	if err != nil {
		return err
	}
	return s.compare("A sweep with nothing due", milliseconds, 2, func(o *office) (float64, error) { return o.sweep(ctx, 0) })
}

// FullSweep measures what a sweep gives back when all mail is due.
func FullSweep(ctx context.Context, r *rig.Run) error {
	w := newWorld(inboxes)
	letters, err := w.seal(r.Scaled(perFullSweep), dueAtOnce)
	if err != nil {
		return err
	}
	count := float64(len(letters))
	_, err = w.inNewOffice(ctx, r, letters, func(o *office) (float64, error) {
		used := func() (bags, all float64, err error) {
			bags, errBags := allocated(ctx, o.Home, "mail", "bags")
			all, err = allocated(ctx, o.Home)
			return bags / count, all / count, errors.Join(errBags, err)
		}
		bags, all, errBefore := used()
		_, errSweep := o.sweep(ctx, len(letters))
		bagsLeft, allLeft, err := used()
		if err = errors.Join(errBefore, errSweep, err); err == nil {
			bodies := bytesOf("a body's", bags)
			r.Report(measure.Ratio("Disk that a full sweep frees of each body", bytesOf("freed", bags-bagsLeft), bodies, measure.Target{AtLeast: 0.9}))
			r.Report(measure.Ratio("The same, less what its tombstone takes", bytesOf("freed", all-allLeft), bodies, measure.Target{}))
		}
		return 0, err
	})
	return err
}
