package journal

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
)

// Unwritable stands in for the damaged journal at path. It refuses every Append with why.
func Unwritable(fsys disk.FS, path string, why error) *Journal {
	return &Journal{fs: fsys, path: path, failed: why}
}

func successorPath(path string) string { return path + ".repaired" }

// Succeed writes, durably, the journal that is to replace the one at path. fill gives its commits, in order.
// Once it has returned nil, Promote must come before any other use of that path.
func Succeed(fsys disk.FS, path string, fill func(commit func(events [][]byte) error) error) error {
	staging := filepath.Join(filepath.Dir(path), disk.StagingName)
	err := disk.Use(fsys, staging, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, func(f disk.File) error {
		var end Position
		out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), 256<<10)
		err := fill(func(events [][]byte) error {
			lines := appendLines(nil, events)
			end = end.after(lines)
			_, err := out.Write(append(lines, end.closer()...))
			return err
		})
		if err = errors.Join(err, out.Flush()); err != nil {
			return err
		}
		return f.Sync()
	})
	if err == nil {
		err = fsys.Rename(staging, successorPath(path))
	}
	if err != nil {
		return errors.Join(err, disk.IgnoreMissing(fsys.Remove(staging)))
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Promote puts in place what Succeed wrote, if it wrote anything. forget must first remove
// whatever else remembers the old journal. After a crash, the next call finishes the work.
func Promote(fsys disk.FS, path string, forget func() error) error {
	if _, err := fsys.Size(successorPath(path)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := forget(); err != nil {
		return err
	}
	if err := mirrorOf(fsys, path).remove(); err != nil {
		return err
	}
	if err := disk.Replace(fsys, MarkPath(path), strings.NewReader("")); err != nil {
		return err
	}
	if err := fsys.Rename(successorPath(path), path); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}
