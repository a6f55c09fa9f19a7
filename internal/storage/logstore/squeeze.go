package logstore

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Erasing in place frees no block that a dead body shares with a live one, and a full disk has
// no room to compact a whole bag. So there, bags are emptied one stretch at a time, through the reserve.
const (
	blockSize   = 4096
	stretchSize = reserveSize / 8
	// moveCost is about the length of a bag_moved line.
	moveCost = 140
	// leastGain allows for the blocks at a stretch's ends, which stay.
	leastGain = 2 * blockSize
)

// squeeze frees, if the disk is all but full, the dead bytes that lie among live ones.
func (s *Store[E]) squeeze(ctx context.Context, bags []bagFile) error {
	wanted := sync.OnceValue(func() bool { return s.bags.canRelease() && disk.Full(s.probe(stretchSize)) })
	for _, bag := range bags {
		var stretches []int64
		err := s.exclusive(func() (err error) {
			stretches, err = s.worthEmptying(bag.number, wanted)
			return err
		})
		for i := 0; i < len(stretches) && err == nil && ctx.Err() == nil; i++ {
			err = s.exclusive(func() error {
				if err := s.commitDownTo(0, func(tx *Tx[E]) error { return tx.moveOut(bag.number, inStretch(stretches[i])) }); err != nil {
					return err
				}
				return s.eraseBag(bag.number, 0)
			})
		}
		if err != nil {
			return fmt.Errorf("free the dead space in %s: %w", s.bags.path(bag.number), err)
		}
	}
	return ctx.Err()
}

// movable leaves out the bodies that are too large for the reserve. They share few of their blocks.
func movable(body Place) bool { return body.Size <= stretchSize }

func inStretch(stretch int64) func(Place) bool {
	return func(body Place) bool { return body.Offset/stretchSize == stretch && movable(body) }
}

// worthEmptying returns the stretches of a bag that trap more bytes than it takes to record their moves.
func (s *Store[E]) worthEmptying(bag int64, wanted func() bool) (stretches []int64, err error) {
	_, dead, err := s.survey(bag, func(state bagState) bool { return state.end-state.live > leastGain && wanted() })
	if err != nil || len(dead) == 0 {
		return nil, err
	}
	gains := map[int64]int64{}
	for _, gap := range dead {
		freed := max(0, gap.end()/blockSize-(gap.Offset+blockSize-1)/blockSize) * blockSize
		gains[gap.Offset/stretchSize] += gap.Size - freed
	}
	err = s.index.Read(func(v *derived.View) error {
		for body := range extents(v, bag) {
			if movable(body) {
				gains[body.Offset/stretchSize] -= moveCost
			} else {
				gains[body.Offset/stretchSize] -= 2 * blockSize
			}
		}
		return nil
	})
	maps.DeleteFunc(gains, func(_, gain int64) bool { return gain <= leastGain })
	return slices.Sorted(maps.Keys(gains)), err
}

// canRelease reports whether the file system takes blocks back from within a file.
func (b *bags) canRelease() bool {
	return disk.Use(b.fs, b.reserve, os.O_WRONLY, func(f disk.File) error { return f.Release(reserveSize, blockSize) }) == nil
}
