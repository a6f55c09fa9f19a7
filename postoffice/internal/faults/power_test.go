package faults

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// cut is one way in which power loss could leave a machine.
type cut struct {
	when  string
	image disktest.Image
	history
}

// recorder collects the distinct images that power loss could leave before each operation.
type recorder struct {
	site   *site
	random *rand.Rand
	keeps  []float64 // an image for each

	mu      sync.Mutex
	history history
	stale   []disktest.Image // derived/ as it has been
	seen    map[uint64]bool
	cuts    []cut
	points  int
	err     error
}

var hashSeed = maphash.MakeSeed()

func newRecorder(s *site, h history, random *rand.Rand, keeps ...float64) *recorder {
	return &recorder{site: s, history: h, random: random, keeps: keeps, stale: []disktest.Image{nil}, seen: map[uint64]bool{}}
}

func digest(image disktest.Image) (sum uint64) {
	for name, data := range image {
		sum += maphash.Comparable(hashSeed, [2]uint64{maphash.String(hashSeed, name), maphash.Bytes(hashSeed, data)})
	}
	return sum
}

func (r *recorder) hook(op disktest.Op, path string) error {
	if op.Changes() {
		r.cut(fmt.Sprintf("before %s %s", op, path))
	}
	return nil
}

// cut gives each image a derived/ that is absent, stale or current.
func (r *recorder) cut(when string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current, err := r.site.derived()
	if r.points, r.err = r.points+1, cmp.Or(r.err, err); digest(current) != digest(r.stale[len(r.stale)-1]) {
		r.stale = append(r.stale, current)
	}
	for _, a := range r.history.begun {
		when += ", in " + a.name
	}
	for _, keep := range r.keeps {
		image := r.site.Crash(r.random, keep)
		key := digest(image) + uint64(len(r.history.acknowledged))
		if !r.seen[key] {
			derived := [...]disktest.Image{nil, r.stale[r.random.IntN(len(r.stale))], current}[r.random.IntN(3)]
			r.seen[key], r.cuts = true, append(r.cuts, cut{fmt.Sprintf("%s (keeping %v)", when, keep), withDerived(image, derived), r.history})
		}
	}
}

func (r *recorder) run(st step) error {
	r.mu.Lock()
	r.history.begun = st
	r.mu.Unlock()
	failures := make([]error, len(st))
	var users sync.WaitGroup
	for i, a := range st {
		users.Go(func() {
			if err := a.do(r.site); err != nil {
				failures[i] = fmt.Errorf("%s: %w", a.name, err)
				return
			}
			r.mu.Lock()
			r.history = history{append(slices.Clip(r.history.acknowledged), a), slices.DeleteFunc(slices.Clone(r.history.begun), func(b *act) bool { return a == b })}
			r.mu.Unlock()
			r.cut("after " + a.name)
		})
	}
	users.Wait()
	return errors.Join(append(failures, r.err)...)
}

// crowd holds up the first commit of acts that run together, so that the others share the next.
func crowd(next disktest.Hook) disktest.Hook {
	pause := sync.OnceFunc(func() { time.Sleep(300 * time.Millisecond) })
	return func(op disktest.Op, path string) error {
		if op == disktest.Sync {
			pause()
		}
		return next(op, path)
	}
}

// record runs the whole workload, with a daemon or with each command opening the files itself.
func (w *workload) record(r *recorder, daemon bool, hook disktest.Hook) error {
	for i, st := range w.steps {
		if r.site.Watch(hook); daemon && len(st) > 2 {
			r.site.Watch(crowd(hook))
		}
		if daemon && i > 0 {
			if err := r.site.startDaemon(); err != nil {
				return err
			}
		}
		if err := r.run(st); err != nil {
			return err
		}
	}
	return r.site.stopDaemon()
}

// recover boots an image and judges it, then retries what was not acknowledged and cuts the power again.
// It returns the images of a second power loss during that first recovery, if it wrote to a journal or a bag.
func (w *workload) recover(t *testing.T, c cut, random *rand.Rand) (again []cut, err error) {
	err = boot(t.Context(), w.scratch, c.image, func(s *site) error {
		r := newRecorder(s, c.history, random, 0.5)
		s.Watch(func(op disktest.Op, path string) error {
			if strings.Contains(path, "/activity") || strings.HasSuffix(path, ".mark") && r.points == 0 {
				return nil
			}
			return r.hook(op, path)
		})
		got, err := w.judge(s, c.history)
		if s.Watch(nil); cmp.Or(err, r.err, w.checkErased(c.image, c.history)) != nil || len(c.begun) == 0 {
			return cmp.Or(err, r.err, w.checkErased(c.image, c.history))
		}
		if r.points > 0 { // what a reader has seen may not go away again
			r.history = history{append(slices.Clip(c.acknowledged), c.settledAs(got)), nil}
			r.keeps = []float64{0}
			r.cut("after recovery")
		}
		again = r.cuts
		if err := retry(s, c.begun); err != nil {
			return err
		}
		if _, err := w.judge(s, c.finished()); err != nil {
			return fmt.Errorf("after the retry: %w", err)
		}
		return w.checkErased(s.Crash(random, 0), c.finished())
	})
	if err != nil {
		err = fmt.Errorf("power lost %s: %w", c.when, err)
	}
	return again, err
}

var sharedCommit = regexp.MustCompile(`(?m)^\{"(delivered|opened)".*\n\{"delivered".*"keyed-|"keyed-.*\n\{"opened"`)

func TestPowerLossLosesNothingAcknowledged(t *testing.T) {
	seed, dir, start := testrig.Seed(t), scratch(t), time.Now()
	var images, inRecovery atomic.Int64
	var rounds, points, shared int
	for ; rounds < 2 || images.Load()+inRecovery.Load() < testrig.Scale[int64](0, 10_000); rounds++ {
		w, err := newWorkload(dir)
		testrig.Must(t, err)
		var r *recorder
		testrig.Must(t, boot(t.Context(), dir, nil, func(s *site) error {
			r = newRecorder(s, history{}, rand.New(rand.NewPCG(seed, uint64(rounds))), testrig.Scale([]float64{0, 0.5, 0.9, 1}, []float64{0, 0.2, 0.5, 0.5, 0.8, 0.9, 1})...)
			return w.record(r, rounds%2 == 1, r.hook)
		}))
		own := slices.Clip(r.cuts) // without those of a restore
		last := r.cuts[len(r.cuts)-1].image
		if _, compacted := last[officeDir+"/mail/bags/00000002.bag"]; !compacted {
			t.Fatalf("the workload compacted no bag: %v", slices.Sorted(maps.Keys(last)))
		}
		points, shared = points+r.points, shared+len(sharedCommit.FindAll(last[officeDir+"/mail/index.jsonl"], -1))
		for _, before := range restores(t, w, last) {
			testrig.Must(t, boot(t.Context(), dir, before.image, func(s *site) error {
				restoring := newRecorder(s, before.history, r.random, r.keeps[:2]...)
				s.Watch(restoring.hook)
				err := restoring.run(before.begun)
				r.cuts, points = append(r.cuts, restoring.cuts...), points+restoring.points
				return err
			}))
		}
		each(t, sample(r.cuts, 13, seed), func(c cut) error {
			images.Add(1)
			again, err := w.recover(t, c, rand.New(rand.NewPCG(seed, maphash.String(hashSeed, c.when))))
			for _, second := range sample(again, 3, seed) {
				if inRecovery.Add(1); err == nil {
					if err = w.survives(t.Context(), second.image, second.history); err != nil {
						err = fmt.Errorf("power lost %s, and again %s: %w", c.when, second.when, err)
					}
				}
			}
			return err
		})
		each(t, sample(own, 17, seed), func(c cut) error {
			if err := w.survivesLosingItsJournals(t.Context(), c.image, c.history); err != nil {
				return fmt.Errorf("power lost %s: %w", c.when, err)
			}
			return nil
		})
		t.Logf("%d workloads, %d cut points, %d acts that shared a commit: %d images, and %d more in recovery, in %v",
			rounds+1, points, shared, images.Load(), inRecovery.Load(), time.Since(start).Round(time.Second))
	}
}

// TestTheRigNoticesAMissingSync is the control: it takes away all syncs, and then each kind alone.
func TestTheRigNoticesAMissingSync(t *testing.T) {
	seed, dir := testrig.Seed(t), scratch(t)
	kinds := []string{
		`.`,
		`^sync .*/mail/index.jsonl`, `^sync .*/mail/bags/`, `^sync .*/mail/index.mirror`, `^syncdir .*/mail/bags$`,
		`^sync .*/ledger/log.mirror`,
		`^sync .*/ledger/log.jsonl`, `^sync .*/ledger/bags/`, `^syncdir .*/ledger/bags$`,
		`^syncdir .*/mail$`, `^syncdir .*/ledger$`,
		`^syncdir \.$`, `^syncdir data$`, `^syncdir data/office$`, `^sync data/office/.staging`,
		`^sync .*/keys/`, `^syncdir .*/keys$`, `^sync .*/quarantine/`, `^syncdir .*/quarantine$`,
		`^sync .*partial$`,
	}
	each(t, kinds[:testrig.Scale(4, len(kinds))], func(kind string) error {
		w, err := newWorkload(dir)
		if err != nil {
			return err
		}
		skipped := regexp.MustCompile(kind)
		return boot(t.Context(), dir, nil, func(s *site) error {
			r := newRecorder(s, history{}, rand.New(rand.NewPCG(seed, 0)), 0)
			s.Watch(func(op disktest.Op, path string) error {
				if (op == disktest.Sync || op == disktest.SyncDir) && skipped.MatchString(string(op)+" "+path) {
					return disktest.ErrSkip
				}
				return nil
			})
			for _, st := range w.steps {
				if err := r.run(st); err != nil {
					return err
				}
				c := r.cuts[len(r.cuts)-1]
				survives := w.survives
				if strings.HasSuffix(kind, ".mirror") {
					survives = w.survivesLosingItsJournals
				}
				if loss := survives(t.Context(), c.image, c.history); loss != nil {
					t.Logf("without %s, power lost %s: %.100v", kind, c.when, loss)
					return nil
				}
			}
			return fmt.Errorf("nothing was lost without %s", kind)
		})
	})
}
