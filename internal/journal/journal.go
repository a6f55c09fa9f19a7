// Package journal is an append-only file of JSON events, one a line.
//
// Each line carries a checksum. Events are written in commits, each ended by
// a line that chains it to all before. A mark in a second file follows the
// last acknowledged commit, which tells a torn tail (past the mark) from a
// loss (before it). spec/storage.md defines the format.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
)

// Journal is an open journal. Its caller makes writers take turns; Read may run beside them.
type Journal struct {
	// Strict keeps Recover from writing a spoilt closing line again.
	Strict bool
	// Seen is an end that the journal once had, by evidence other than its mark.
	Seen Position

	fs       disk.FS
	path     string
	file     disk.File
	markFile disk.File
	end      Position
	appended bool
	failed   error // once set, what the file holds past end is unknown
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

// MarkPath is where the journal at path has its mark.
func MarkPath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".mark" }

// End is the end of the last commit.
func (j *Journal) End() Position { return j.end }

// Failed reports whether a failed Append may yet have reached the disk.
func (j *Journal) Failed() bool { return j.failed != nil }

// Holds reports whether p is the end of a commit of this journal.
func (j *Journal) Holds(p Position) bool {
	if p == (Position{}) {
		return true
	}
	want := p.closer()
	got := make([]byte, len(want))
	_, err := j.file.ReadAt(got, p.Offset-int64(len(want)))
	return err == nil && bytes.Equal(got, want)
}

// Sound refuses if an Append has failed, or the file that has the journal's name now does not end where it was left.
func (j *Journal) Sound() error {
	if j.failed != nil {
		return j.Append(nil)
	}
	sound := false
	err := disk.Use(j.fs, j.path, os.O_RDONLY, func(f disk.File) error {
		size, err := f.Size()
		sound = size == j.end.Offset && (&Journal{file: f}).Holds(j.end)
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
	if errors.Is(j.failed, refusal.JournalDamaged) {
		return j.failed
	}
	if j.failed != nil {
		return refusal.StorageFailed.New("%s takes no writes until it is opened again: %v", j.path, j.failed)
	}
	var lines []byte
	for _, event := range events {
		if len(event) > MaxEvent {
			return fmt.Errorf("an event of %d bytes is over the journal's limit of %d", len(event), MaxEvent)
		}
		lines = appendLine(lines, event)
	}
	next := j.end.after(lines)
	if _, err := j.file.WriteAt(append(lines, next.closer()...), j.end.Offset); err != nil {
		j.failed = j.cut(j.end.Offset)
		return err
	}
	if j.failed = j.file.Sync(); j.failed != nil {
		return j.failed
	}
	if size, err := disk.SizeOf(j.fs, j.path); disk.IgnoreMissing(err) == nil && size != next.Offset {
		j.failed = refusal.StorageFailed.New("%s was replaced or removed while it was open", j.path)
		return j.failed
	}
	j.end, j.appended = next, true
	j.mark()
	return nil
}

// mark is not synced and may fail: a mark that lags only makes a loss look like a torn tail.
func (j *Journal) mark() { _, _ = j.markFile.WriteAt(j.end.Encode(), 0) }

func (j *Journal) readMark() (Position, error) {
	lines := scanLines(io.NewSectionReader(j.markFile, 0, 1024))
	lines.Scan()
	return DecodePosition(lines.Bytes()), lines.Err()
}

func (j *Journal) cut(size int64) error {
	if err := j.file.Truncate(size); err != nil {
		return err
	}
	return j.file.Sync()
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
