package derived

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

// format follows a layout's name, so that a file of other chunks opens as empty.
const format = " in chunks"

// backing is where an Index flushes its changes to.
type backing interface {
	// begin returns what was flushed, which is nil before the first flush, and stays as it is until end is called.
	begin() (bucket *bolt.Bucket, end func(), err error)
	store(changes *run) error
	close() error
}

// memoryOnly is the backing of an index that has no file.
type memoryOnly struct{}

func (memoryOnly) begin() (*bolt.Bucket, func(), error) { return nil, func() {}, nil }
func (memoryOnly) store(*run) error                     { return fmt.Errorf("%w: it has no file", ErrDamaged) }
func (memoryOnly) close() error                         { return nil }

// boltFile keeps the chunks in one bucket of a bbolt file.
type boltFile struct {
	db     *bolt.DB
	bucket []byte
	// wedged means that bbolt has panicked with its locks held. It is then never entered again, even to close it.
	wedged atomic.Bool
}

func openBolt(path, layout string) (*boltFile, error) {
	f := &boltFile{bucket: []byte(layout + format)}
	var file *os.File
	err := guardBolt(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, &bolt.Options{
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
		return f, nil
	case errors.As(err, &refusedByOS) && errors.As(err, new(syscall.Errno)):
		return nil, err
	}
	_ = file.Close() // left open if bbolt panicked
	return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
}

// enter is guardBolt for the calls that take bbolt's locks.
func (f *boltFile) enter(call func() error) error {
	if f.wedged.Load() {
		return fmt.Errorf("%w: it became corrupt while it was open", ErrDamaged)
	}
	returned := false
	err := guardBolt(func() error {
		err := call()
		returned = true
		return err
	})
	if !returned {
		f.wedged.Store(true)
	}
	return err
}

func (f *boltFile) begin() (bucket *bolt.Bucket, end func(), err error) {
	var tx *bolt.Tx
	err = f.enter(func() (err error) {
		tx, err = f.db.Begin(false)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	end = func() { _ = f.enter(tx.Rollback) }
	err = guard(func() error {
		bucket = f.bucketIn(tx)
		return nil
	})
	if err != nil {
		end()
		return nil, nil, err
	}
	return bucket, end, nil
}

func (f *boltFile) bucketIn(tx *bolt.Tx) *bolt.Bucket {
	defer blameFile()
	return tx.Bucket(f.bucket)
}

func (f *boltFile) store(changes *run) error {
	return f.enter(func() error {
		return f.db.Update(func(tx *bolt.Tx) error { return f.apply(tx, changes) })
	})
}

func (f *boltFile) apply(tx *bolt.Tx, changes *run) error {
	var writes []write
	err := guard(func() error {
		writes = rewrite(f.bucketIn(tx), changes)
		return nil
	})
	if err != nil {
		return err
	}
	bucket, err := tx.CreateBucketIfNotExists(f.bucket)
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
}

func (f *boltFile) close() error { return f.enter(f.db.Close) }
