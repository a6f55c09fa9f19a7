package logstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

func (s bagState) mostlyDead() bool { return s.live*2 < s.end }

func (s bagState) needsWork(fileSize int64) bool {
	return s.live == 0 || s.dirty > 0 || fileSize > s.end || s.mostlyDead()
}

// Erase removes from every bag the bytes that nothing holds: released bodies,
// and orphans of commits that never finished. A mostly dead bag is compacted.
// It returns one error for each bag that it could not finish; the next call tries those again.
// While a Copy runs, it leaves the work to the next call, which is no failure.
func (s *Store[E]) Erase(ctx context.Context) []error {
	failures, _ := s.erase(ctx)
	return failures
}

// EraseNow is Erase, but if there is work to do it waits for a Copy to end. Writers go on meanwhile.
func (s *Store[E]) EraseNow(ctx context.Context) []error {
	for {
		if failures, putOff := s.erase(ctx); !putOff {
			return failures
		}
		time.Sleep(pinRetry)
	}
}

func (s *Store[E]) erase(ctx context.Context) (failures []error, putOff bool) {
	bags, err := s.allBags()
	if err != nil {
		return []error{err}, false
	}
	bags = slices.DeleteFunc(bags, func(bag bagFile) bool {
		return !bag.state.needsWork(bag.size) && bag.state.live == bag.state.end
	})
	for _, bag := range bags {
		if err := ctx.Err(); err != nil {
			return append(failures, err), false
		}
		err := s.exclusive(func() error { return s.eraseBag(bag.number, bag.size) })
		if errors.Is(err, errPinned) {
			putOff = true
			break
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("erase %s: %w", s.bags.path(bag.number), err))
		}
	}
	if !putOff {
		err := s.compactOnFullDisk(ctx, bags)
		switch {
		case err == nil, errors.Is(err, errPinned):
		case errors.Is(err, ctx.Err()): // the caller is out of time, which is no fault of the disk
			failures = append(failures, err)
		default:
			s.config.Log.Warn("could not win back all dead space", "error", err)
		}
	}
	if err := s.exclusive(s.bags.holdReserve); err != nil {
		s.config.Log.Warn("could not set space aside for the next erasure", "error", err)
	}
	return failures, putOff
}

type bagFile struct {
	number, size int64
	state        bagState // when it was listed
}

// allBags lists the bags that are on disk or in the index, oldest first.
func (s *Store[E]) allBags() (bags []bagFile, err error) {
	sizes, err := s.bags.sizes()
	if err != nil {
		return nil, err
	}
	var states map[int64]bagState
	err = s.Read(func(v *View) error {
		states = make(map[int64]bagState, len(sizes))
		for key, value := range v.Range(bagTable, "") {
			_, bag := key.CutInt()
			sizes[bag] += 0
			states[bag] = stateIn(value)
		}
		return nil
	})
	for _, bag := range slices.Sorted(maps.Keys(sizes)) {
		bags = append(bags, bagFile{bag, sizes[bag], states[bag]})
	}
	return bags, err
}

// survey returns a bag's state and, if wanted for that state, its dead places. The caller is the writer.
func (s *Store[E]) survey(bag int64, wanted func(bagState) bool) (state bagState, dead []Place, err error) {
	err = s.rebuildingIfDamaged(func() error {
		return s.index.Read(func(v *derived.View) error {
			state, _ = stateOf(v, bag)
			dead = nil
			if !wanted(state) {
				return nil
			}
			var offset, held int64
			gapUpTo := func(end int64) {
				if end > offset {
					dead = append(dead, Place{Bag: bag, Offset: offset, Size: end - offset})
				}
			}
			for live := range extents(v, bag) {
				gapUpTo(live.Offset)
				offset, held = live.end(), held+live.Size
			}
			if held != state.live { // never erase on one table's word
				return fmt.Errorf("%w: its tables disagree about %s", derived.ErrDamaged, bagName(bag))
			}
			gapUpTo(state.end)
			return nil
		})
	})
	return state, dead, err
}

// eraseBag erases one bag whose file had this size. The caller is the writer,
// so no body is on its way in that could be taken for an orphan.
func (s *Store[E]) eraseBag(bag, size int64) error {
	needsWork := func(state bagState) bool { return state.needsWork(size) }
	state, dead, err := s.survey(bag, needsWork)
	if err != nil || !needsWork(state) {
		return err
	}
	if s.journal.Failed() {
		return s.journal.Append(nil) // what looks like an orphan may have its line on disk
	}
	unpin, err := s.bags.tryPin()
	if err != nil {
		return err
	}
	defer unpin()
	if state.live > 0 && state.mostlyDead() {
		// If there is no room to copy, or a body is unreadable, erasing in place still works.
		if err := s.compact(bag); err != nil {
			s.config.Log.Warn("could not compact a bag", "bag", bagName(bag), "error", err)
		} else {
			state.live = 0
		}
	}
	s.outwaitReaders()
	var done bagEvent
	if state.live == 0 {
		err = s.bags.remove(bag)
		if state.end > 0 {
			done.Removed = bag
		}
	} else {
		// Where files are copied on write, even zeros need room.
		err = s.bags.lend(0, func() error { return s.bags.zero(bag, dead, state) })
		if state.dirty > 0 {
			done.Erased = bag
		}
	}
	if err != nil || done == (bagEvent{}) {
		return err
	}
	return s.commitDownTo(0, func(tx *Tx[E]) error { return tx.emitBagEvent(done) })
}

// outwaitReaders returns when every snapshot that could still name an erased place has ended.
func (s *Store[E]) outwaitReaders() {
	s.readers.Lock()
	defer s.readers.Unlock()
}

// Unerased returns the bags that hold bytes which nothing holds. Those in
// pending are work for the next Erase. Those in stray were recorded as erased,
// so something else has written to them.
func (s *Store[E]) Unerased() (pending, stray []string, err error) {
	bags, err := s.allBags()
	for _, bag := range bags {
		path := s.bags.path(bag.number)
		err = errors.Join(err, s.exclusive(func() error {
			state, dead, err := s.survey(bag.number, func(bagState) bool { return true })
			if err != nil {
				return err
			}
			if state.dirty > 0 || bag.size > state.end {
				pending = append(pending, path)
				return nil
			}
			found := false
			err = disk.Use(s.config.FS, path, os.O_RDONLY, func(f disk.File) error {
				return eachUnerased(f, dead, func(Place, int) error { found = true; return nil })
			})
			if found {
				stray = append(stray, path)
			}
			return disk.IgnoreMissing(err)
		}))
	}
	return pending, stray, err
}
