// Package disktest wraps the real file system for tests. FS watches or fails its
// writes. Disk fails any operation, runs out of space, and shows what power loss would leave.
package disktest

import (
	"sync"

	"github.com/saipost/saipost/internal/storage/disk"
)

// Op is an operation that changes the disk.
type Op string

// The operations that a Hook sees.
const (
	Write    Op = "write"
	Sync     Op = "sync"
	Truncate Op = "truncate"
	Rename   Op = "rename"
	Remove   Op = "remove"
	SyncDir  Op = "syncdir"
	Release  Op = "release"
)

// Hook runs before an operation. If it returns an error the operation fails
// with it; a failed write still writes half of its bytes.
type Hook func(op Op, path string) error

// FS is the real file system behind a Hook. Hooks run one at a time.
type FS struct {
	disk.OS
	mu   sync.Mutex
	hook Hook
}

// Watch replaces the hook. Nil removes it.
func (f *FS) Watch(hook Hook) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

func (f *FS) do(op Op, path string, action func() error) error {
	if err := f.ask(op, path); err != nil {
		return err
	}
	return action()
}

// ask lets go of the lock also if the hook panics, which is how a test plants a bug.
func (f *FS) ask(op Op, path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hook == nil {
		return nil
	}
	return f.hook(op, path)
}

// OpenFile implements disk.FS.
func (f *FS) OpenFile(path string, flag int) (disk.File, error) {
	inner, err := f.OS.OpenFile(path, flag)
	if err != nil {
		return nil, err
	}
	return file{inner, f, path}, nil
}

// Rename implements disk.FS.
func (f *FS) Rename(from, to string) error {
	return f.do(Rename, to, func() error { return f.OS.Rename(from, to) })
}

// Remove implements disk.FS.
func (f *FS) Remove(path string) error {
	return f.do(Remove, path, func() error { return f.OS.Remove(path) })
}

// SyncDir implements disk.FS.
func (f *FS) SyncDir(dir string) error {
	return f.do(SyncDir, dir, func() error { return f.OS.SyncDir(dir) })
}

type file struct {
	disk.File
	fs   *FS
	path string
}

func (f file) WriteAt(b []byte, offset int64) (int, error) {
	if err := f.fs.do(Write, f.path, func() error { return nil }); err != nil {
		n, _ := f.File.WriteAt(b[:len(b)/2], offset)
		return n, err
	}
	return f.File.WriteAt(b, offset)
}

func (f file) Sync() error { return f.fs.do(Sync, f.path, f.File.Sync) }

func (f file) Truncate(size int64) error {
	return f.fs.do(Truncate, f.path, func() error { return f.File.Truncate(size) })
}

func (f file) Release(offset, size int64) error {
	return f.fs.do(Release, f.path, func() error { return f.File.Release(offset, size) })
}
