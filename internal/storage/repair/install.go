package repair

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

func stagedPath(path string) string { return path + ".repaired" }

// Stage writes, durably, the journal that is to replace the one at path. fill gives its commits, in order.
// Once it has returned nil, Install must come before any other use of that path.
func Stage(fsys disk.FS, path string, fill func(commit func(events [][]byte) error) error) error {
	staging := filepath.Join(filepath.Dir(path), disk.StagingName)
	err := disk.Use(fsys, staging, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, func(f disk.File) error {
		var end journal.Position
		out := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), 256<<10)
		err := fill(func(events [][]byte) error {
			lines := journal.AppendLines(nil, events)
			end = end.After(lines)
			_, err := out.Write(append(lines, end.Closer()...))
			return err
		})
		if err = errors.Join(err, out.Flush()); err != nil {
			return err
		}
		return f.Sync()
	})
	if err == nil {
		err = fsys.Rename(staging, stagedPath(path))
	}
	if err != nil {
		return errors.Join(err, disk.IgnoreMissing(fsys.Remove(staging)))
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Install puts in place what Stage wrote, if it wrote anything. forget must first remove
// whatever else remembers the old journal. After a crash, the next call finishes the work.
func Install(fsys disk.FS, path string, forget func() error) error {
	if _, err := fsys.Size(stagedPath(path)); err != nil {
		return disk.IgnoreMissing(err)
	}
	if err := forget(); err != nil {
		return err
	}
	if err := journal.MirrorOf(fsys, path).Remove(); err != nil {
		return err
	}
	if err := disk.Replace(fsys, journal.MarkPath(path), strings.NewReader("")); err != nil {
		return err
	}
	if err := fsys.Rename(stagedPath(path), path); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}
