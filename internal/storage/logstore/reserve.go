package logstore

import (
	"errors"
	"os"

	"github.com/saipost/saipost/internal/storage/disk"
)

// reserveSize is room for a few thousand small events on a full disk. An ordinary
// commit is refused until all of it is set aside, so new bodies never take its place.
const reserveSize = 1 << 20

// UpdateUrgently is Update for an update that lets space be freed. On a full disk it may use all of the reserve.
func (s *Store[E]) UpdateUrgently(update func(*Tx[E]) error) error { return s.updateDownTo(0, update) }

// UpdateForReader is Update for a small event without which reading cannot go on.
// On a full disk it may use half of the reserve.
func (s *Store[E]) UpdateForReader(update func(*Tx[E]) error) error {
	return s.updateDownTo(reserveSize/2, update)
}

func (s *Store[E]) updateDownTo(floor int64, update func(*Tx[E]) error) error {
	if err := s.Update(update); !disk.Full(err) {
		return err
	}
	return s.exclusive(func() error { return s.commitDownTo(floor, update) })
}

func (s *Store[E]) commitDownTo(floor int64, fill func(*Tx[E]) error) error {
	return s.bags.lend(floor, func() error { return s.commit(fill) })
}

// OnReserve reports whether the disk is so full that some of the reserve has been used.
func (s *Store[E]) OnReserve() bool { return disk.Full(s.exclusive(s.bags.demandReserve)) }

// lend runs write and, if the disk is full, again with the reserve cut down to floor.
// It takes back at once what is left, before another writer can.
func (b *bags) lend(floor int64, write func() error) error {
	b.lending = true
	defer func() { b.lending = false }()
	full := write()
	if !disk.Full(full) {
		return full
	}
	b.reserved = false
	defer func() { _ = b.holdReserve() }() // the next commit tries again
	err := disk.UseSized(b.fs, b.reserve, os.O_WRONLY, func(f disk.File, size int64) error {
		if size <= floor {
			return nil
		}
		return disk.Cut(f, floor) // some file systems hand freed blocks out only after a sync
	})
	if err != nil {
		return errors.Join(full, err)
	}
	return write()
}

// demandReserve refuses only for want of space: any other fault in the reserve need not stop a commit.
func (b *bags) demandReserve() error {
	if b.reserved || b.lending {
		return nil
	}
	if err := b.holdReserve(); disk.Full(err) {
		return err
	}
	return nil
}

// holdReserve sets aside as much of the reserve as there is room for.
func (b *bags) holdReserve() error {
	err := disk.UseSized(b.fs, b.reserve, os.O_WRONLY|os.O_CREATE, func(f disk.File, size int64) error {
		if size >= reserveSize {
			return nil
		}
		return disk.WriteAt(f, make([]byte, reserveSize-size), size)
	})
	b.reserved = err == nil
	return err
}
