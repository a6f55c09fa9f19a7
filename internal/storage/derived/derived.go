// Package derived is an ordered key-value index that can be thrown away.
//
// Writes collect in memory and reach a bbolt file lazily, in one transaction
// with a note of how much of the log they cover. Nothing in the file is
// trusted: it is checksummed and shows any gap, and a fault in it, bbolt's
// panics included, comes back as ErrDamaged, on which the owner rebuilds. A
// panic of the caller's own is a bug, and comes back as INTERNAL_ERROR.
//
// Start at [Open], [Index.Read] and [Index.Write].
package derived

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/saipost/saipost/internal/storage/disk"
)

// ErrDamaged means that the index must be rebuilt.
var ErrDamaged = errors.New("the derived index is damaged")

// coverKey sorts before every table.
const coverKey Key = "\x00cover"

// Index is an open index. Reads run side by side; the caller makes all
// other calls take turns.
type Index struct {
	file backing

	mu      sync.Mutex
	pending stack

	gaps     gaps       // as the last batch left them
	spare    *loose     // empty, for the next batch
	flushing chan error // set while a flush has not been settled
	failed   error      // of a flush that nobody has asked about yet
}

// Open opens the index at path, or makes an empty one and its folder. An index that was
// written under another layout name opens as empty.
func Open(path, layout string) (*Index, error) {
	if err := disk.EnsureDir(disk.OS{}, filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := openBolt(path, layout)
	if err != nil {
		return nil, err
	}
	return &Index{file: file}, nil
}

// Create makes an empty index at path, in place of anything there.
func Create(path, layout string) (*Index, error) {
	if err := disk.IgnoreMissing(os.Remove(path)); err != nil {
		return nil, err
	}
	return Open(path, layout)
}

// Scratch returns an index that lives in memory alone. Flushing it gives ErrDamaged.
func Scratch() *Index { return &Index{file: memoryOnly{}} }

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
	return x.withLayers(func(l *layers) error { return read(&View{l}) })
}

func (x *Index) withLayers(use func(*layers) error) error {
	return guard(func() error {
		l, end, err := x.snapshot()
		if err != nil {
			return err
		}
		defer end()
		return use(l)
	})
}

// snapshot takes both halves under one lock, so that the file is never newer than the changes over it.
func (x *Index) snapshot() (_ *layers, end func(), err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	bucket, end, err := x.file.begin()
	return &layers{pending: x.pending, bucket: bucket}, end, err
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
	err := x.withLayers(func(l *layers) error {
		l.loose, x.spare = x.spare, nil
		l.gaps, x.gaps = x.gaps, nil // a batch that fails may have found one that is not there
		if l.loose == nil {
			l.loose = newLoose()
		}
		if err := write(&Batch{&View{l}, l}); err != nil {
			return err
		}
		used := l.loose
		l.gather()
		next, x.spare, x.gaps = l.pending, used.emptied(), l.gaps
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

// StartFlush is Flush without the wait: writes go on beside it.
// It waits for the flush before, and returns that one's error.
func (x *Index) StartFlush(cover []byte) error {
	x.settle()
	pending, done, earlier := x.pending, make(chan error, 1), x.failed
	x.flushing, x.failed = done, nil
	x.publish(stack{pending.runs, len(pending.runs)})
	covered := new(run)
	covered.add([]byte(coverKey), cover, false)
	go func() { done <- guard(func() error { return x.file.store(pending.flattened(covered)) }) }()
	return earlier
}

// settle waits for a flush, and forgets the changes that it stored.
func (x *Index) settle() {
	if x.flushing == nil {
		return
	}
	runs := x.pending.runs
	x.failed, x.flushing = <-x.flushing, nil
	if x.failed == nil {
		runs = slices.Clone(runs[x.pending.frozen:])
	}
	x.publish(stack{runs: runs})
}

// Close drops what was not flushed.
func (x *Index) Close() error {
	x.settle()
	return x.file.close()
}
