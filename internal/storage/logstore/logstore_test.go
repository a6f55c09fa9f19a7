package logstore

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// named is the event of the test store: it holds a body under a name, or with no place releases it.
type named struct {
	Name  derived.Key `json:"name"`
	Place *Place      `json:"place,omitempty"`
}

// asIs keeps whatever events are left.
type asIs struct{}

func (asIs) EventsOf(*View) iter.Seq[named]          { return func(func(named) bool) {} }
func (asIs) Take(r *SalvageTx[named], e named) error { return r.Emit(e) }
func (asIs) AtStake() string                         { return "a name may be lost" }
func (asIs) Finish(*SalvageTx[named]) error          { return nil }
func (asIs) Subject(e named) (what, id string)       { return string(e.Name), "" }

type rig struct {
	*Store[named]
	t   *testing.T
	dir string
	fs  *disktest.FS

	routine []string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir(), fs: new(disktest.FS), routine: []string{"name"}}
	testrig.Must(t, Create(r.fs, r.path("log.jsonl")))
	r.open()
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) open() {
	var err error
	r.Store, err = Open(Config[named]{
		FS: r.fs, Journal: r.path("log.jsonl"), Index: r.path("derived/index.db"), Layout: "test", Log: slog.New(slog.DiscardHandler),
		Routine:  r.routine,
		Salvager: func() Salvager[named] { return asIs{} },
		Fold: func(b *Batch, e named) error {
			if e.Place == nil {
				b.Release(e.Name)
			} else {
				b.Hold(e.Name, *e.Place)
			}
			return nil
		},
	})
	testrig.Must(r.t, err)
}

func (r *rig) reopen(between func()) {
	_ = r.Close()
	between()
	r.open()
}

func name(i int) derived.Key { return derived.Key(fmt.Sprint("n", i)) }
func body(i int) []byte      { return bytes.Repeat(fmt.Appendf(nil, "<body %d>", i), 20) }

func putting(i int) func(*Tx[named]) error {
	return func(tx *Tx[named]) error {
		place, err := tx.Put(body(i))
		if err != nil {
			return err
		}
		return tx.Emit(named{name(i), &place})
	}
}

func releasing(i int) func(*Tx[named]) error {
	return func(tx *Tx[named]) error { return tx.Emit(named{Name: name(i)}) }
}

func (r *rig) each(from, to int, update func(int) func(*Tx[named]) error) {
	for i := from; i < to; i++ {
		testrig.Must(r.t, r.Update(update(i)))
	}
}

// holds reports whether the store has body i, and stops the test if its bytes are wrong.
func (r *rig) holds(i int) (held bool) {
	r.t.Helper()
	testrig.Must(r.t, r.Read(func(v *View) error {
		got, err := v.Body(name(i))
		if held = err == nil; errors.Is(err, errNoBody) || held && bytes.Equal(got, body(i)) {
			return nil
		}
		return fmt.Errorf("body %d is %q: %w", i, got, err)
	}))
	return held
}

// expect checks that of the bodies below count exactly those from live on are held, and are on disk.
func (r *rig) expect(live, count int) {
	r.t.Helper()
	for i := range count {
		testrig.Equal(r.t, fmt.Sprint("holds ", i), r.holds(i), i >= live)
		testrig.Equal(r.t, fmt.Sprint("files with body ", i), len(testrig.FilesHolding(r.t, r.dir, body(i)[:20])) == 1, i >= live)
	}
	_, rebuilt, err := r.Check(r.t.Context(), false)
	pending, stray, errUnerased := r.Unerased()
	testrig.Must(r.t, errors.Join(err, errUnerased))
	testrig.Equal(r.t, "rebuilt, unerased", fmt.Sprint(rebuilt, pending, stray), "false [] []")
}

// record lists the operations from now on.
func (r *rig) record() *[]string {
	var ops []string
	r.fs.Watch(func(op disktest.Op, path string) error {
		ops = append(ops, string(op)+" "+filepath.Base(path))
		return nil
	})
	return &ops
}

func (r *rig) erase() { testrig.Must(r.t, errors.Join(r.Erase(r.t.Context())...)) }

func TestACommitSyncsBodiesBeforeItWritesTheirLines(t *testing.T) {
	r := newRig(t)
	ops := r.record()
	r.each(0, 1, putting)
	testrig.Equal(t, "operations after the empty folder's path is synced", strings.Join((*ops)[slices.Index(*ops, "write 00000001.bag"):], ", "),
		"write 00000001.bag, sync 00000001.bag, syncdir bags, write log.jsonl, sync log.jsonl, write log.mark")
}

func TestUpdatesThatWaitShareOneCommitAndFailAlone(t *testing.T) {
	r := newRig(t)
	const waiting = 20
	refused := errors.New("refused")
	var group sync.WaitGroup
	testrig.Must(t, r.exclusive(func() error {
		for i := range waiting {
			group.Go(func() {
				err := r.Update(func(tx *Tx[named]) error {
					if err := putting(i)(tx); err != nil || i >= 5 {
						return err
					}
					return refused
				})
				if errors.Is(err, refused) != (i < 5) {
					t.Errorf("update %d: %v", i, err)
				}
			})
		}
		for queued := 0; queued < waiting; runtime.Gosched() {
			r.queueMu.Lock()
			queued = len(r.queue)
			r.queueMu.Unlock()
		}
		return nil
	}))
	group.Wait()
	testrig.Equal(t, "commits", r.journal.End().Commit, 1)
	r.expect(5, waiting)
}

func TestEraseLeavesNoReleasedByte(t *testing.T) {
	for how, released := range map[string]int{"in place": 3, "by compacting": 8, "by removing the bag": 10} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.each(0, 10, putting)
			r.each(0, released, releasing)
			r.reopen(func() {})
			pending, _, err := r.Unerased()
			testrig.Must(t, err)
			testrig.Equal(t, "bags to erase", len(pending), 1)
			r.erase()
			r.expect(released, 10)
			_, err = os.Stat(r.bags.path(1))
			testrig.Equal(t, "the bag stays", err == nil, released < 5)
			r.each(10, 12, putting)
			r.reopen(func() { testrig.Must(t, os.RemoveAll(r.path("derived"))) })
			r.expect(released, 12)
		})
	}
}

func TestABodyWithoutALineIsErased(t *testing.T) {
	r := newRig(t)
	r.each(1, 3, putting)
	r.reopen(func() {
		testrig.Write(t, r.bags.path(1), append(testrig.Read(t, r.bags.path(1)), body(0)...))
		testrig.Write(t, r.bags.path(7), body(0))
	})
	r.each(3, 4, putting)
	r.erase()
	r.expect(1, 4)
}

func TestAnIndexThatIsNotTheJournalsIsRebuilt(t *testing.T) {
	other := newRig(t)
	other.each(100, 150, putting)
	testrig.Must(t, other.Close())
	for how, spoil := range map[string]func([]byte) []byte{
		"empty":         func([]byte) []byte { return nil },
		"cut":           func(b []byte) []byte { return b[:3*4096] },
		"a changed key": func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("Pn7"), []byte("Pn8")) },
		"a hidden bag": func(b []byte) []byte {
			return bytes.ReplaceAll(b, []byte("B\x80\x00\x00\x00"), []byte("@\x80\x00\x00\x00"))
		},
		"a hidden body": func(b []byte) []byte {
			first := Place{Bag: 1}.extentKey()
			return bytes.ReplaceAll(b, []byte(first), []byte("W"+first[1:]))
		},
		"another office's": func([]byte) []byte { return testrig.Read(t, other.config.Index) },
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.each(0, 41, putting)
			r.each(40, 41, releasing)
			r.reopen(func() { testrig.Write(t, r.config.Index, spoil(testrig.Read(t, r.config.Index))) })
			r.erase()
			r.expect(0, 40)
		})
	}
}

func TestAuditFindsAnIndexThatIsSoundButWrong(t *testing.T) {
	r := newRig(t)
	r.each(0, 3, putting)
	testrig.Must(t, r.index.Write(func(b *derived.Batch) error { b.Delete(placeTable + name(1)); return nil }))
	_, rebuilt, err := r.Check(t.Context(), false)
	testrig.Must(t, err)
	testrig.Equal(t, "rebuilt", rebuilt, true)
	r.expect(0, 3)
}

func TestAFaultInAnyOperationLosesNothingAcknowledged(t *testing.T) {
	for nth, failed := 0, true; failed; nth++ {
		r := newRig(t)
		ops := 0
		r.fs.Watch(func(disktest.Op, string) error {
			if ops++; ops == nth+1 {
				return syscall.EIO
			}
			return nil
		})
		acknowledged := map[int]bool{}
		for i := range 4 {
			if r.Update(putting(i)) == nil {
				acknowledged[i] = true
			}
		}
		for i := range 3 {
			if delete(acknowledged, i); r.Update(releasing(i)) == nil {
				acknowledged[i] = false
			}
		}
		r.Erase(t.Context())
		failed = ops > nth
		r.reopen(func() { r.fs.Watch(nil) })
		for i, held := range acknowledged {
			testrig.Equal(t, fmt.Sprintf("after failing operation %d, holds %d", nth, i), r.holds(i), held)
		}
		if !r.holds(3) {
			r.each(3, 4, putting)
		}
		r.each(0, 3, releasing)
		r.erase()
		r.expect(3, 4)
	}
}

func TestAFullDiskCanStillRelease(t *testing.T) {
	r := newRig(t)
	r.each(0, 2, putting)
	full := true
	r.fs.Watch(func(op disktest.Op, path string) error {
		if full = full && (op != disktest.Truncate || path != r.bags.reserve); full && op == disktest.Write {
			return syscall.ENOSPC
		}
		return nil
	})
	testrig.Equal(t, "refusal", refusal.From(r.Update(putting(2))).Code, refusal.DiskFull)
	testrig.Equal(t, "still readable", r.holds(0), true)
	testrig.Must(t, r.UpdateUrgently(releasing(0)))
	r.erase()
	r.expect(1, 2)
	testrig.Equal(t, "reserve", len(testrig.Read(t, r.bags.reserve)), reserveSize)
}

func TestErasingIsSyncedBeforeItIsRecorded(t *testing.T) {
	for released, want := range map[int]string{
		1: "write 00000001.bag, sync 00000001.bag, release 00000001.bag, write log.jsonl, sync log.jsonl, write log.mark",
		3: "remove 00000001.bag, syncdir bags, write log.jsonl, sync log.jsonl, write log.mark",
	} {
		r := newRig(t)
		r.each(0, 3, putting)
		r.each(0, released, releasing)
		ops := r.record()
		r.erase()
		testrig.Equal(t, "operations", strings.Join(*ops, ", "), want)
	}
}

func TestErasingOutwaitsAReaderOfTheBody(t *testing.T) {
	r := newRig(t)
	r.each(0, 1, putting)
	erased := make(chan []error)
	testrig.Must(t, r.Read(func(v *View) error {
		r.each(0, 1, releasing)
		go func() { erased <- r.Erase(t.Context()) }()
		for r.readers.TryRLock() { // until the eraser waits for us
			r.readers.RUnlock()
			select {
			case <-erased:
				return errors.New("the body was erased under its reader")
			default:
				runtime.Gosched()
			}
		}
		_, err := v.Body(name(0))
		return err
	}))
	testrig.Must(t, errors.Join(<-erased...))
}

func TestAJournalThatIsReplacedWhileOpenAcknowledgesNothing(t *testing.T) {
	r := newRig(t)
	r.each(0, 1, putting)
	testrig.Write(t, r.path("copy"), testrig.Read(t, r.config.Journal))
	testrig.Must(t, os.Rename(r.path("copy"), r.config.Journal))
	testrig.Refused(t, r.Update(putting(1)), refusal.StorageFailed)
	r.reopen(func() {})
	r.erase()
	r.expect(0, 1)
}

func TestTheIndexWitnessesALossThatTheMarkCannot(t *testing.T) {
	r := newRig(t)
	r.each(0, 1, putting)
	journal, mark := testrig.Read(t, r.config.Journal), testrig.Read(t, r.path("log.mark"))
	r.each(1, 2*flushOnClose, putting)
	testrig.Must(t, r.Close())
	testrig.Write(t, r.config.Journal, journal)
	testrig.Must(t, os.Remove(r.path("log.mark")))
	r.open()
	testrig.Refused(t, r.Damage(), refusal.JournalDamaged)
	testrig.Must(t, r.Close())

	testrig.Write(t, r.path("log.mark"), mark) // with no mirror ahead of them, both together are a restored copy
	testrig.Must(t, os.Remove(r.path("log.mirror")))
	r.open()
	r.erase()
	r.expect(0, 1)
}

func TestReadersAndWritersGoOnBesideFlushes(t *testing.T) {
	r := newRig(t)
	const perCommit, total = flushEvery / 8, 3 * flushEvery
	var written atomic.Int64
	var readers sync.WaitGroup
	readers.Go(func() {
		for n := int64(0); n < total; n = written.Load() {
			if n > 0 && (!r.holds(int(n-1)) || !r.holds(int(n/2))) {
				t.Errorf("a body is missing among the first %d", n)
				return
			}
		}
	})
	for from := 0; from < total; from += perCommit {
		testrig.Must(t, r.Update(func(tx *Tx[named]) (err error) {
			for i := from; i < from+perCommit; i++ {
				err = errors.Join(err, putting(i)(tx))
			}
			return err
		}))
		written.Add(perCommit)
	}
	readers.Wait()
	r.reopen(func() {})
	r.expect(0, 1)
}
