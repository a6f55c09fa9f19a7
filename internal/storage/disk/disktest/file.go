package disktest

import (
	"errors"
	"io/fs"
	"math"
	"syscall"

	"github.com/saipost/saipost/internal/storage/disk"
)

// diskFile is an open file of a Disk.
type diskFile struct {
	disk.File
	disk *Disk
	path string
	node *node
}

func (f *diskFile) ReadAt(b []byte, offset int64) (n int, err error) {
	err = f.disk.unlessFailed(Read, f.path, func() (err error) {
		n, err = f.File.ReadAt(b, offset)
		return err
	})
	return n, err
}

func (f *diskFile) Size() (size int64, err error) {
	err = f.disk.unlessFailed(Stat, f.path, func() (err error) {
		size, err = f.File.Size()
		return err
	})
	return size, err
}

func (f *diskFile) WriteAt(b []byte, offset int64) (n int, err error) {
	err = f.disk.do(Write, f.path, func(fault error) (err error) {
		if errors.As(fault, new(Short)) {
			b = b[:len(b)/2]
		} else if fault != nil {
			return fault
		}
		if fits := f.disk.take(f.node, offset, int64(len(b))); fits < int64(len(b)) {
			b, fault = b[:fits], &fs.PathError{Op: string(Write), Path: f.path, Err: syscall.ENOSPC}
		}
		if n, err = f.File.WriteAt(b, offset); n > 0 {
			f.node.write(b[:n], offset)
		}
		return errors.Join(fault, err)
	})
	return n, err
}

func (f *diskFile) Truncate(size int64) error {
	return f.disk.unlessFailed(Truncate, f.path, func() error {
		err := f.File.Truncate(size)
		if err == nil {
			f.cut(size)
		}
		return err
	})
}

func (f *diskFile) cut(size int64) {
	f.node.truncate(size)
	f.disk.release(f.node, size, math.MaxInt64)
}

func (f *diskFile) Sync() error {
	return f.disk.do(Sync, f.path, func(fault error) error {
		switch {
		case fault == nil:
			f.node.sync()
		case errors.Is(fault, ErrSkip):
			return nil
		default:
			f.node.failSync()
		}
		return fault
	})
}

// Release frees space, and erases nothing that power loss could bring back. The real file keeps its blocks.
func (f *diskFile) Release(offset, size int64) error {
	return f.disk.unlessFailed(Release, f.path, func() error {
		f.disk.release(f.node, offset, offset+size)
		return nil
	})
}
