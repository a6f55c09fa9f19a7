// Package derived is an ordered key-value index that can be thrown away.
//
// Writes collect in memory and reach a bbolt file lazily, in one transaction
// with a note of how much of the log they cover. Nothing in the file is
// trusted: it is checksummed and shows any gap, and a fault in it, bbolt's
// panics included, comes back as ErrDamaged, on which the owner rebuilds. A
// panic of the caller's own is a bug, and comes back as INTERNAL_ERROR.
package derived

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saipost/saipost/internal/storage/disk"
	bolt "go.etcd.io/bbolt"
)

// ErrDamaged means that the index must be rebuilt.
var ErrDamaged = errors.New("the derived index is damaged")

// coverKey sorts before every table.
const coverKey Key = "\x00cover"

// format follows a layout's name, so that a file of other chunks opens as empty.
const format = " in chunks"

// Index is an open index. Reads run side by side; the caller makes all
// other calls take turns.
type Index struct {
	db     *bolt.DB
	bucket []byte
	// wedged means that bbolt has panicked with its locks held. It is then never entered again, even to close it.
	wedged atomic.Bool

	mu      sync.Mutex
	pending stack

	spare    *loose     // empty, for the next batch
	flushing chan error // set while a flush has not been settled
	failed   error      // of a flush that nobody has asked about yet
}

// Open opens the index at path, or makes an empty one. An index that was
// written under another layout name opens as empty.
func Open(path, layout string) (*Index, error) {
	x := &Index{bucket: []byte(layout + format)}
	var file *os.File
	err := guardBolt(func() (err error) {
		x.db, err = bolt.Open(path, 0o600, &bolt.Options{
			Timeout:      time.Second,
			FreelistType: bolt.FreelistMapType,
			OpenFile: func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
				file, err = os.OpenFile(name, flag, perm)
				return file, err
			},
		})
		return err
	})
	var refusedByOS *fs.PathError
	switch {
	case err == nil:
		return x, nil
	case errors.As(err, &refusedByOS) && errors.As(err, new(syscall.Errno)):
		return nil, err
	}
	_ = file.Close() // left open if bbolt panicked
	return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
}

// Create makes an empty index at path, in place of anything there.
func Create(path, layout string) (*Index, error) {
	if err := disk.IgnoreMissing(os.Remove(path)); err != nil {
		return nil, err
	}
	return Open(path, layout)
}

// Scratch returns an index that lives in memory alone. Flushing it gives ErrDamaged.
func Scratch() *Index { return &Index{} }

// enter is guardBolt for the calls that take bbolt's locks.
func (x *Index) enter(f func() error) error {
	if x.wedged.Load() {
		return fmt.Errorf("%w: it was spoilt while it was open", ErrDamaged)
	}
	returned := false
	err := guardBolt(func() error {
		err := f()
		returned = true
		return err
	})
	if !returned {
		x.wedged.Store(true)
	}
	return err
}

// Cover returns what the last Flush was given, or nil.
func (x *Index) Cover() (cover []byte, err error) {
	err = x.Read(func(v *View) error {
		value, _ := v.Get(coverKey)
		cover = append(cover, value...)
		return nil
	})
	return cover, err
}

// Read calls read with a snapshot.
func (x *Index) Read(read func(*View) error) error {
	if x.db == nil {
		x.mu.Lock()
		pending := x.pending
		x.mu.Unlock()
		return guard(func() error { return read(&View{pending: pending}) })
	}
	return guard(func() error {
		pending, tx, err := x.snapshot()
		if err != nil {
			return err
		}
		defer func() { _ = x.enter(tx.Rollback) }()
		return read(&View{pending: pending, bucket: x.bucketIn(tx)})
	})
}

func (x *Index) bucketIn(tx *bolt.Tx) *bolt.Bucket {
	defer blameFile()
	return tx.Bucket(x.bucket)
}

// snapshot takes both halves under one lock, so that the file is never newer than the changes over it.
func (x *Index) snapshot() (_ stack, tx *bolt.Tx, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	err = x.enter(func() (err error) {
		tx, err = x.db.Begin(false)
		return err
	})
	return x.pending, tx, err
}

func (x *Index) publish(pending stack) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.pending = pending
}

// Write calls write with a batch. Readers see none of it until write returns nil, and then all of it.
func (x *Index) Write(write func(*Batch) error) error {
	if len(x.flushing) > 0 {
		x.settle()
	}
	var next stack
	err := x.Read(func(v *View) error {
		if v.loose, x.spare = x.spare, nil; v.loose == nil {
			v.loose = newLoose()
		}
		if err := write(&Batch{View: v}); err != nil {
			return err
		}
		used := v.loose
		v.gather()
		next, x.spare = v.pending, used.emptied()
		return nil
	})
	if err == nil { // outside the read, or a flush that must grow the file and a new reader could wait for each other
		x.publish(next)
	}
	return err
}

// Flush moves the changes from memory into the file, together with cover.
func (x *Index) Flush(cover []byte) error {
	_ = x.StartFlush(cover) // this one writes whatever the last could not
	x.settle()
	err := x.failed
	x.failed = nil
	return err
}

// StartFlush is Flush without the wait: writes go on beside it. It waits for the flush before, and returns that one's error.
func (x *Index) StartFlush(cover []byte) error {
	x.settle()
	pending, done, earlier := x.pending, make(chan error, 1), x.failed
	x.flushing, x.failed = done, nil
	x.publish(stack{pending.runs, len(pending.runs)})
	go func() { done <- guard(func() error { return x.store(pending, cover) }) }()
	return earlier
}

// settle waits for a flush, and forgets the changes that it stored.
func (x *Index) settle() {
	if x.flushing == nil {
		return
	}
	runs := x.pending.runs
	if x.failed, x.flushing = <-x.flushing, nil; x.failed == nil {
		runs = slices.Clone(runs[x.pending.frozen:])
	}
	x.publish(stack{runs: runs})
}

func (x *Index) store(pending stack, cover []byte) error {
	if x.db == nil {
		return fmt.Errorf("%w: it has no file", ErrDamaged)
	}
	covered := new(run)
	covered.add([]byte(coverKey), cover, false)
	changes := pending.flattened(covered)
	return x.enter(func() error {
		return x.db.Update(func(tx *bolt.Tx) error {
			var writes []write
			if err := guard(func() error { writes = rewrite(x.bucketIn(tx), changes); return nil }); err != nil {
				return err
			}
			bucket, err := tx.CreateBucketIfNotExists(x.bucket)
			if err != nil {
				return err
			}
			bucket.FillPercent = 1 // most tables only grow at their end
			for _, w := range writes {
				if w.stored == nil {
					err = bucket.Delete(w.high)
				} else {
					err = bucket.Put(w.high, w.stored)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// Close drops what was not flushed.
func (x *Index) Close() error {
	if x.settle(); x.db == nil {
		return nil
	}
	return x.enter(x.db.Close)
}
