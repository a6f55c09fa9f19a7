package repair

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

func stagedPath(path string) string { return path + ".repaired" }

// Stage writes, durably, the journal that is to replace the one at path. fill gives its commits, in order.
// Once it has returned nil, Install must come before any other use of that path.
func Stage(fsys disk.FS, path string, fill func(commit func(events [][]byte) error) error) error {
	return disk.ReplaceWith(fsys, stagedPath(path), func(w io.Writer) error {
		var end journal.Position
		out := bufio.NewWriterSize(w, 256<<10)
		err := fill(func(events [][]byte) error {
			lines := journal.AppendLines(nil, events)
			end = end.After(lines)
			_, err := out.Write(append(lines, end.Closer()...))
			return err
		})
		return errors.Join(err, out.Flush())
	})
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
