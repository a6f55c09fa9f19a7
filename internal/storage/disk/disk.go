// Package disk is the file system as the stores see it: small enough that a
// test can wrap it and fail any one operation.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// FS makes and finds files. Everything that it creates is private to the user.
// A new, renamed or removed name survives power loss only after SyncDir.
type FS interface {
	// OpenFile takes the flags of os.OpenFile.
	OpenFile(path string, flag int) (File, error)
	Mkdir(path string) error
	// List returns the size of each plain file in dir, by name.
	List(dir string) (map[string]int64, error)
	// Names is List without the sizes, each of which costs a system call.
	Names(dir string) ([]string, error)
	// Size is that of the file which has this name now.
	Size(path string) (int64, error)
	// Empty reports whether dir is a folder with nothing in it.
	Empty(dir string) (bool, error)
	Rename(from, to string) error
	// Link gives a file a second name, which must be new.
	Link(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
}

// File is an open file. Its bytes and size survive power loss only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
	// Release gives the blocks of a run of zeros back to the file system, or fails where that takes none. They still read as zeros.
	Release(offset, size int64) error
}

// OS is the real file system.
type OS struct{}

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int) (File, error) {
	// O_NONBLOCK means nothing for a plain file. Without it Go makes four system calls to set it and clear it again.
	f, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Mkdir implements FS.
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o700) }

// List implements FS.
func (OS) List(dir string) (map[string]int64, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	sizes := make(map[string]int64, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if IgnoreMissing(err) != nil {
			return nil, err
		}
		if err == nil && info.Mode().IsRegular() {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, nil
}

// Names implements FS.
func (OS) Names(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Size implements FS.
func (OS) Size(path string) (int64, error) { return sizeIn(os.Stat(path)) }

func sizeIn(info fs.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Empty implements FS.
func (OS) Empty(dir string) (bool, error) {
	f, err := os.Open(dir)
	if err != nil {
		return false, err
	}
	defer f.Close()
	if _, err = f.Readdirnames(1); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// Link implements FS.
func (OS) Link(from, to string) error { return os.Link(from, to) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// SyncDir implements FS. Windows has no such operation.
func (OS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) { return sizeIn(f.Stat()) }

// IgnoreMissing turns "no such file" into success.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Full reports whether err is for want of space.
func Full(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// EnsureDir makes dir and its missing parents, durably. An empty dir may be what an
// attempt left that failed or was killed before its syncs, so that is synced too.
func EnsureDir(fsys FS, dir string) error {
	err := makeDir(fsys, dir)
	if errors.Is(err, fs.ErrExist) {
		if empty, err := fsys.Empty(dir); err == nil && !empty {
			return nil
		}
	} else if err != nil {
		return err
	}
	return SyncPath(fsys, dir)
}

func makeDir(fsys FS, dir string) error {
	err := fsys.Mkdir(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := makeDir(fsys, parent); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		err = fsys.Mkdir(dir)
	}
	return err
}

// SyncPath makes durable every name on the way to path, but for those in folders that this user cannot sync.
func SyncPath(fsys FS, path string) error {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		err := fsys.SyncDir(dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EROFS) {
			return err
		}
	}
	return nil
}

// Use opens a file, hands it to use, and closes it.
func Use(fsys FS, path string, flag int, use func(File) error) error {
	f, err := fsys.OpenFile(path, flag)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// UseSized is Use for work that needs the file's size.
func UseSized(fsys FS, path string, flag int, use func(f File, size int64) error) error {
	return Use(fsys, path, flag, func(f File) error {
		size, err := f.Size()
		if err != nil {
			return err
		}
		return use(f, size)
	})
}

// WriteAt writes data at an offset, durably.
func WriteAt(f File, data []byte, offset int64) error {
	if _, err := f.WriteAt(data, offset); err != nil {
		return err
	}
	return f.Sync()
}

// Cut gives a file a size, durably.
func Cut(f File, size int64) error {
	if err := f.Truncate(size); err != nil {
		return err
	}
	return f.Sync()
}

// ReadFile returns at most limit bytes from the start of a file.
func ReadFile(fsys FS, path string, limit int64) (data []byte, err error) {
	err = Use(fsys, path, os.O_RDONLY, func(f File) error {
		data, err = io.ReadAll(io.NewSectionReader(f, 0, limit))
		return err
	})
	return data, err
}

// Replace gives path this content, durably: after a crash it holds the old
// bytes or the new. Writers in one folder must take turns, as they share one
// staging file, which is how a crash leaves no more than one behind.
func Replace(fsys FS, path string, content io.Reader) error {
	return ReplaceWith(fsys, path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// ReplaceWith is Replace for content that fill writes.
func ReplaceWith(fsys FS, path string, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	staging := filepath.Join(dir, StagingName)
	err := Use(fsys, staging, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, func(f File) error {
		if err := fill(io.NewOffsetWriter(f, 0)); err != nil {
			return err
		}
		return f.Sync()
	})
	if err == nil {
		err = fsys.Rename(staging, path)
	}
	if err != nil {
		return errors.Join(err, IgnoreMissing(fsys.Remove(staging)))
	}
	return fsys.SyncDir(dir)
}

// StagingName is the file that Replace fills before it renames it.
const StagingName = ".staging"

// Space is the size of a file system, and how much of it this user may still fill, in bytes.
type Space struct{ Size, Free int64 }
