package faults

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// fault is a way for an operation to fail.
type fault struct {
	name   string
	err    error
	befall func(disktest.Op) bool
	// lasts makes every later operation of the act fail too. That is also how
	// a killed process looks: it tidies nothing up, and the page cache stays.
	lasts bool
}

var faults = []fault{
	{name: "EIO", err: syscall.EIO, befall: func(disktest.Op) bool { return true }},
	{name: "ENOSPC", err: syscall.ENOSPC, befall: disktest.Op.Changes},
	{name: "a short write", err: disktest.Short{Err: syscall.ENOSPC}, befall: func(op disktest.Op) bool { return op == disktest.Write }},
	{name: "lasting EIO", err: disktest.Short{Err: syscall.EIO}, befall: disktest.Op.Changes, lasts: true},
}

// trial is one act, on the machine as it was before, with a fault in its nth operation.
type trial struct {
	before disktest.Image
	history
	daemon bool
	n      int
	fault
}

// trials lists every fault that can befall every operation of an act.
func trials(t *testing.T, w *workload, before disktest.Image, h history, daemon bool) (all []trial) {
	testrig.Must(t, boot(t.Context(), w.scratch, before, func(s *site) error {
		if daemon {
			testrig.Must(t, s.startDaemon())
		}
		n := 0
		s.Watch(func(op disktest.Op, _ string) error {
			for _, f := range faults {
				if f.befall(op) {
					all = append(all, trial{before, h, daemon, n, f})
				}
			}
			n++
			return nil
		})
		return h.begun[0].do(s)
	}))
	return all
}

// refusedRightly demands a refusal that says to try again, and names a full disk as one.
func (tr trial) refusedRightly(err error) error {
	switch code := refusal.From(err).Code; {
	case err == nil, tr.begun[0].name == "deliver garbage":
	case !code.Temporary() && (errors.Is(tr.err, syscall.ENOSPC) || !unreadable(code)):
		return fmt.Errorf("the refusal is not one to retry: %w", err)
	case errors.Is(tr.err, syscall.ENOSPC) && code != refusal.DiskFull:
		return fmt.Errorf("the refusal does not name the full disk: %w", err)
	}
	return nil
}

// unreadable is how a body that gives EIO is named, so that a bad sector holds up no other mail.
func unreadable(code refusal.Code) bool {
	return code == refusal.BundleInvalid || code == refusal.ContentDamaged || code == refusal.QuarantineDamaged || code == refusal.BackupDamaged
}

// run fails the operation, and retries the act if that was refused. Whenever the act is acknowledged, it must survive power loss.
func (tr trial) run(w *workload, s *site, random *rand.Rand) (err error) {
	if tr.daemon {
		if err := s.startDaemon(); err != nil {
			return err
		}
	}
	a, n, struck := tr.begun[0], 0, ""
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s in %s (operation %d of %s, daemon %v): %w", tr.name, struck, tr.n, a.name, tr.daemon, err)
		}
	}()
	wrote, inJournal := false, false
	s.Watch(func(op disktest.Op, path string) error {
		if n++; n-1 == tr.n && tr.befall(op) {
			struck = string(op) + " " + path
		} else if struck == "" || !tr.lasts {
			wrote = wrote || op.Changes()
			return nil
		}
		inJournal = inJournal || strings.HasSuffix(path, ".jsonl")
		return tr.err
	})
	refused := a.do(s)
	if s.Watch(nil); tr.refusedRightly(refused) != nil {
		return tr.refusedRightly(refused)
	}
	if refused != nil {
		if wrote {
			if err := w.survives(s.ctx, s.Crash(random, 0.5), tr.history); err != nil {
				return fmt.Errorf("power lost after the refusal: %w", err)
			}
		}
		if err := tr.retry(s, inJournal); err != nil {
			return err
		}
	}
	image := s.Crash(random, 0)
	if err := cmp.Or(s.stopDaemon(), errorOf(w.judge(s, tr.finished()))); err != nil || refused != nil && !wrote {
		return err
	}
	if err := w.survives(s.ctx, image, tr.finished()); err != nil {
		return fmt.Errorf("power lost after it was acknowledged: %w", err)
	}
	return nil
}

// retry restarts a daemon only if that asks for it, which it may only after a fault in a journal.
func (tr trial) retry(s *site, inJournal bool) error {
	err := retry(s, tr.begun)
	if err != nil && tr.daemon && inJournal && strings.Contains(refusal.From(err).Message, "restart") {
		return cmp.Or(s.stopDaemon(), s.startDaemon(), retry(s, tr.begun))
	}
	return err
}

// alike are the acts that do the same to the disk as an earlier one.
var alike = []string{
	"seat add bob", "deliver saved", "deliver sound", "deliver " + regretted, "deliver bulky", "open sound", "open " + regretted,
	"send keyed-2", "send keyed-3", "send keyed-4", "promote " + regretted,
	"add ship", "take build as carol", "take ship as bob", "reserve docs/", "reserve src/retry.go",
}

func TestAFailedOperationLosesNothingAcknowledged(t *testing.T) {
	seed, start := testrig.Seed(t), time.Now()
	w, err := newWorkload(scratch(t))
	testrig.Must(t, err)
	var all []trial
	var last disktest.Image
	testrig.Must(t, boot(t.Context(), w.scratch, nil, func(s *site) error {
		var h history
		for i, a := range slices.Concat(w.steps...) {
			derived, err := s.derived()
			before := withDerived(s.Crash(rand.New(rand.NewPCG(seed, 0)), 1), derived)
			if err := cmp.Or(err, a.do(s)); err != nil {
				return err
			}
			h.begun = []*act{a}
			if !slices.Contains(alike, a.name) {
				if all = append(all, trials(t, w, before, h, false)...); i > 0 {
					all = append(all, trials(t, w, before, h, true)...)
				}
			}
			h = h.finished()
		}
		last = s.Crash(rand.New(rand.NewPCG(seed, 0)), 1)
		return nil
	}))
	for _, r := range restores(t, w, last) {
		all = append(all, trials(t, w, r.image, r.history, false)...)
	}
	var done atomic.Uint64
	each(t, sample(all, 71, seed), func(tr trial) error {
		done.Add(1)
		return boot(t.Context(), w.scratch, tr.before, func(s *site) error { return tr.run(w, s, rand.New(rand.NewPCG(seed, uint64(tr.n)))) })
	})
	t.Logf("%d of %d trials in %v", done.Load(), len(all), time.Since(start).Round(time.Second))
}
