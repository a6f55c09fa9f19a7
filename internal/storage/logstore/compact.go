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

// compact moves every live body out of a bag. The caller is the writer.
func (s *Store[E]) compact(bag int64) error {
	return s.commit(func(tx *Tx[E]) error { return s.moveOut(tx, bag, func(Place) bool { return true }) })
}

// moveOut copies the chosen live bodies of a bag to another. It comes first in its commit.
func (s *Store[E]) moveOut(tx *Tx[E], bag int64, chosen func(Place) bool) (err error) {
	tx.start, err = s.bags.tail(tx.View.View)
	if err == nil && tx.start.Bag == bag {
		tx.start, err = s.bags.fresh(tx.View.View)
	}
	if err != nil {
		return err
	}
	var owners []derived.Key
	for body, owner := range extents(tx.View.View, bag) {
		if chosen(body) {
			owners = append(owners, owner)
		}
	}
	for _, owner := range owners {
		body, err := tx.Body(owner)
		if err != nil {
			return err
		}
		if err := tx.Rewrite(owner, body); err != nil {
			return err
		}
	}
	return nil
}

// Erasing in place frees no block that a dead body shares with a live one, and a full disk has
// no room to compact a whole bag. So there, bags are emptied one region at a time, through the reserve.
const (
	blockSize  = 4096
	regionSize = reserveSize / 8
	// moveCost is about the length of a bag_moved line.
	moveCost = 140
	// leastGain allows for the blocks at a region's ends, which stay.
	leastGain = 2 * blockSize
)

// compactOnFullDisk frees, if the disk is all but full, the dead bytes that lie among live ones.
func (s *Store[E]) compactOnFullDisk(ctx context.Context, bags []bagFile) error {
	wanted := sync.OnceValue(func() bool { return s.bags.canRelease() && disk.Full(s.probe(regionSize)) })
	for _, bag := range bags {
		var regions []int64
		err := s.exclusive(func() (err error) {
			regions, err = s.worthEmptying(bag.number, wanted)
			return err
		})
		for i := 0; i < len(regions) && err == nil && ctx.Err() == nil; i++ {
			err = s.exclusive(func() error {
				move := func(tx *Tx[E]) error { return s.moveOut(tx, bag.number, inRegion(regions[i])) }
				if err := s.commitDownTo(0, move); err != nil {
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
func movable(body Place) bool { return body.Size <= regionSize }

func inRegion(region int64) func(Place) bool {
	return func(body Place) bool { return body.Offset/regionSize == region && movable(body) }
}

// worthEmptying returns the regions of a bag that trap more bytes than it takes to record their moves.
func (s *Store[E]) worthEmptying(bag int64, wanted func() bool) (regions []int64, err error) {
	_, dead, err := s.survey(bag, func(state bagState) bool { return state.end-state.live > leastGain && wanted() })
	if err != nil || len(dead) == 0 {
		return nil, err
	}
	gains := map[int64]int64{}
	for _, gap := range dead {
		freed := max(0, gap.end()/blockSize-(gap.Offset+blockSize-1)/blockSize) * blockSize
		gains[gap.Offset/regionSize] += gap.Size - freed
	}
	err = s.index.Read(func(v *derived.View) error {
		for body := range extents(v, bag) {
			if movable(body) {
				gains[body.Offset/regionSize] -= moveCost
			} else {
				gains[body.Offset/regionSize] -= 2 * blockSize
			}
		}
		return nil
	})
	maps.DeleteFunc(gains, func(_, gain int64) bool { return gain <= leastGain })
	return slices.Sorted(maps.Keys(gains)), err
}

// canRelease reports whether the file system takes blocks back from within a file.
func (b *bags) canRelease() bool {
	release := func(f disk.File) error { return f.Release(reserveSize, blockSize) }
	return disk.Use(b.fs, b.reserve, os.O_WRONLY, release) == nil
}
