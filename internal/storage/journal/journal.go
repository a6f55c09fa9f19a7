// Package journal is an append-only file of JSON events, one a line.
//
// Each line carries a checksum. Events are written in commits, each ended by
// a line that chains it to all before. A mark in a second file follows the
// last acknowledged commit, which tells a torn tail (past the mark) from a
// loss (before it). A mirror in a third file has a copy of as many commits as
// the owner asks for, from which a salvage takes what the journal has lost.
// spec/storage.md defines the format.
//
// Start at [Open], [Journal.Recover] and [Journal.Append]. They refuse damage; reading past it is left to repair.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Journal is an open journal. Its caller makes writers take turns; Read may run beside them.
type Journal struct {
	// Strict keeps Recover from writing a corrupt closing line again.
	Strict bool
	// Seen is an end that the journal once had, by evidence other than its mark.
	Seen Position

	fs       disk.FS
	path     string
	file     disk.File
	markFile disk.File
	end      Position
	copied   Position // where CopyToMirror left the mirror
	appended bool
	failed   error // once set, what the file holds past end is unknown
	// clearTail, if set, has still to move a torn tail, for which the disk had no room.
	clearTail func() error
}

// Create makes an empty journal, unless there is one.
func Create(fsys disk.FS, path string) error {
	if err := disk.EnsureDir(fsys, filepath.Dir(path)); err != nil {
		return err
	}
	for _, name := range []string{path, MarkPath(path)} {
		if err := disk.Use(fsys, name, os.O_WRONLY|os.O_CREATE, disk.File.Sync); err != nil {
			return err
		}
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Open opens a journal. Recover must succeed before Append is called.
func Open(fsys disk.FS, path string) (*Journal, error) {
	file, err := fsys.OpenFile(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refusal.JournalDamaged.New("%s is missing", path)
	}
	if err != nil {
		return nil, err
	}
	markFile, err := fsys.OpenFile(MarkPath(path), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{fs: fsys, path: path, file: file, markFile: markFile}, nil
}

// Unwritable stands in for the damaged journal at path. It refuses every Append with why.
func Unwritable(fsys disk.FS, path string, why error) *Journal {
	return &Journal{fs: fsys, path: path, failed: why}
}

// End is the end of the last commit.
func (j *Journal) End() Position { return j.end }

// Failed reports whether a failed Append may yet have reached the disk.
func (j *Journal) Failed() bool { return j.failed != nil }

// Holds reports whether p is the end of a commit of this journal.
func (j *Journal) Holds(p Position) bool {
	held, _ := holds(j.file, p)
	return held
}

// holds tells a file that cannot be read from one that lacks p.
func holds(file io.ReaderAt, p Position) (bool, error) {
	if p == (Position{}) {
		return true, nil
	}
	want := p.Closer()
	got := make([]byte, len(want))
	if p.Offset < int64(len(want)) {
		return false, nil
	}
	_, err := file.ReadAt(got, p.Offset-int64(len(want)))
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil && bytes.Equal(got, want), err
}

// Sound refuses if an Append has failed, or the file that has the journal's name now does not end where it was left.
func (j *Journal) Sound() error {
	if err := j.ready(); err != nil {
		return err
	}
	sound := false
	err := disk.UseSized(j.fs, j.path, os.O_RDONLY, func(f disk.File, size int64) (err error) {
		if size == j.end.Offset {
			sound, err = holds(f, j.end)
		}
		return err
	})
	if disk.IgnoreMissing(err) == nil && !sound {
		return refusal.JournalDamaged.New("%s was changed or removed while it was open", j.path)
	}
	return err
}

// Append writes events, each a JSON object with at least one member, as one
// commit. A nil error means that they survive power loss. After a failed sync
// the journal takes no more: the kernel may have dropped the pages, and a
// second sync would report success for them.
func (j *Journal) Append(events [][]byte) error {
	if err := j.ready(); err != nil {
		return err
	}
	size := maxCloser
	for _, event := range events {
		if len(event) > MaxEvent {
			return fmt.Errorf("an event of %d bytes is over the journal's limit of %d", len(event), MaxEvent)
		}
		size += len(event) + TrailerSize
	}
	lines := AppendLines(make([]byte, 0, size), events)
	next := j.end.After(lines)
	if _, err := j.file.WriteAt(append(lines, next.Closer()...), j.end.Offset); err != nil {
		if err := disk.Cut(j.file, j.end.Offset); err != nil {
			return j.fail(err)
		}
		return err
	}
	if err := j.file.Sync(); err != nil {
		return j.fail(err)
	}
	if size, err := j.fs.Size(j.path); disk.IgnoreMissing(err) == nil && size != next.Offset {
		return j.fail(errors.New("it was replaced or removed while it was open"))
	}
	j.end, j.appended = next, true
	j.mark()
	return nil
}

// ready returns nil if the file ends at end, and may be written.
func (j *Journal) ready() error {
	if j.failed != nil || j.clearTail == nil {
		return j.failed
	}
	err := j.clearTail()
	if err == nil {
		j.clearTail = nil
	}
	return err
}

// fail ends all writing, with a refusal that says how to go on.
func (j *Journal) fail(cause error) error {
	j.failed = refusal.WritesStopped(j.path, cause)
	return j.failed
}

// Close makes the mark durable and closes the files.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	var err error
	if j.appended {
		err = j.markFile.Sync()
	}
	return errors.Join(err, j.markFile.Close(), j.file.Close())
}
