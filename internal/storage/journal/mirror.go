package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// MirrorPath is where the journal at path has its mirror.
func MirrorPath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".mirror" }

// Mirror is a second copy of the start of a journal, byte for byte, with a mark of its own.
//
// It is given only commits that the journal has synced, and only as they are verified. So a mirror that is ahead
// of its journal proves a loss. It is opened anew for each use, so that losing it costs nothing but a copy.
type Mirror struct {
	fs   disk.FS
	path string
}

// MirrorOf returns the mirror of the journal at a path.
func MirrorOf(fsys disk.FS, journalPath string) Mirror { return Mirror{fsys, MirrorPath(journalPath)} }

func (m Mirror) markPath() string { return m.path + ".mark" }

// mark is the start of the journal if it cannot be read.
func (m Mirror) mark() Position {
	mark, _ := positionIn(m.fs, m.markPath())
	return mark
}

// Holds reports whether p is the end of one of its commits. A mirror that cannot be read holds nothing.
func (m Mirror) Holds(p Position) (held bool) {
	_ = disk.Use(m.fs, m.path, os.O_RDONLY, func(f disk.File) error {
		held, _ = holds(f, p)
		return nil
	})
	return held
}

// synced is how far the mirror is known to have reached the disk.
func (m Mirror) synced() Position {
	mark := m.mark()
	if !m.Holds(mark) {
		return Position{}
	}
	return mark
}

// Replay applies the sound commits after from, and returns where they end. Only apply can make it fail.
func (m Mirror) Replay(from Position, apply Apply) (end Position, err error) {
	end = from
	_ = disk.Use(m.fs, m.path, os.O_RDONLY, func(f disk.File) error { // what cannot be read is not there
		s, _ := replay(f, from, math.MaxInt64, func(events [][]byte, at Position) error {
			err = apply(events, at)
			return err
		})
		end = s.end
		return nil
	})
	return end, err
}

// End is that of its last whole commit, which after a crash may be past its mark.
func (m Mirror) End() Position {
	end, _ := m.Replay(m.synced(), ignore)
	return end
}

func ignore([][]byte, Position) error { return nil }

// EndsAt reports whether the mirror was left complete at p: it is not cut, torn or flagged as behind.
func (m Mirror) EndsAt(p Position) bool {
	size, err := m.fs.Size(m.path)
	return err == nil && p.Commit > 0 && size == p.Offset && m.mark().Offset <= p.Offset
}

// extend copies the commits of j between two positions, and cuts off what follows them.
// It stops at damage, and keeps the commits before that.
func (m Mirror) extend(j *Journal, from, to Position) error {
	var reached stop
	err := disk.UseSized(m.fs, m.path, os.O_RDWR|os.O_CREATE, func(f disk.File, size int64) (err error) {
		reached, err = copyCommits(f, j.file, from, to)
		if err != nil {
			return errors.Join(err, f.Truncate(size)) // a full disk needs the room back
		}
		if reached.end == to && size > to.Offset {
			err = f.Truncate(to.Offset)
		}
		return errors.Join(err, f.Sync())
	})
	if err == nil && from == (Position{}) {
		err = m.fs.SyncDir(filepath.Dir(m.path))
	}
	if err != nil {
		return err
	}
	// The mark is not synced: one that lags only has the same bytes copied again.
	err = disk.Use(m.fs, m.markPath(), os.O_WRONLY|os.O_CREATE, func(f disk.File) error {
		_, err := f.WriteAt(reached.end.Encode(), 0)
		return err
	})
	if reached.end != to {
		return j.damaged(reached, to.Commit)
	}
	return err
}

// copyCommits writes each sound commit of src at the same offset of dst.
func copyCommits(dst io.WriterAt, src io.ReaderAt, from, to Position) (stop, error) {
	size := min(to.Offset-from.Offset, 256<<10)
	out := bufio.NewWriterSize(io.NewOffsetWriter(dst, from.Offset), int(size))
	var lines []byte
	reached, err := replay(src, from, to.Offset, func(events [][]byte, end Position) error {
		lines = AppendLines(lines[:0], events)
		_, err := out.Write(append(lines, end.Closer()...))
		return err
	})
	return reached, errors.Join(err, out.Flush())
}

// flagBehind ends the mirror with an empty line, so that no salvage trusts it to have every commit that matters.
// One byte nearly always fits a full disk. If it does not, there is nowhere else to say so.
func (m Mirror) flagBehind() {
	_ = disk.UseSized(m.fs, m.path, os.O_RDWR, func(f disk.File, size int64) error {
		if size < 2 {
			return nil
		}
		last := make([]byte, 2)
		_, err := f.ReadAt(last, size-2)
		if err != nil || bytes.Equal(last, []byte("\n\n")) {
			return err
		}
		return disk.WriteAt(f, []byte("\n"), size)
	})
}

// Remove is for the mirror of a journal that a repair is replacing.
func (m Mirror) Remove() error {
	errMark := m.fs.Remove(m.markPath())
	errFile := m.fs.Remove(m.path)
	return errors.Join(disk.IgnoreMissing(errMark), disk.IgnoreMissing(errFile))
}

// Mirrored is how far the mirror is known to be a durable copy of the journal.
func (j *Journal) Mirrored() Position {
	synced := MirrorOf(j.fs, j.path).synced()
	if !j.Holds(synced) {
		return Position{}
	}
	return synced
}

// Mirror copies to the mirror what it lacks. A nil error means that every commit so far is synced in both files.
// It refuses as JOURNAL_DAMAGED if one of those that it reads is damaged.
func (j *Journal) Mirror() error { return j.mirrorFrom(j.Mirrored()) }

// CopyToMirror is Mirror without the sync: the copy outlives this process, but power loss may take it.
// After an error, Mirror must follow.
func (j *Journal) CopyToMirror() error {
	return disk.UseSized(j.fs, MirrorPath(j.path), os.O_RDWR, func(f disk.File, size int64) error {
		if j.copied.Offset != size {
			j.copied = j.Mirrored()
		}
		if j.copied.Offset != size {
			return errors.New("the mirror is not as it was left")
		}
		reached, err := copyCommits(f, j.file, j.copied, j.end)
		if err != nil {
			return err
		}
		if reached.end != j.end {
			return j.damaged(reached, j.end.Commit)
		}
		j.copied = j.end
		return nil
	})
}

// Remirror is Mirror for a mirror that is damaged: it copies the whole journal again.
func (j *Journal) Remirror() error { return j.mirrorFrom(Position{}) }

func (j *Journal) mirrorFrom(from Position) error {
	m := MirrorOf(j.fs, j.path)
	if from == j.end && (from.Commit == 0 || m.EndsAt(from)) {
		return nil
	}
	err := m.extend(j, from, j.end)
	if err != nil {
		m.flagBehind()
	}
	return err
}

// PostponeMirror notes that the mirror lacks a commit which it should have, until the next Mirror.
func (j *Journal) PostponeMirror() { MirrorOf(j.fs, j.path).flagBehind() }

// MirrorIsSound reads the whole mirror of the journal at path. It may run beside a writer.
func MirrorIsSound(fsys disk.FS, path string) bool {
	m := MirrorOf(fsys, path)
	mark := m.mark()
	end, _ := m.Replay(Position{}, ignore)
	return end.Offset >= mark.Offset
}

// MirrorClosed brings the mirror of a journal that nobody has open up to the journal's mark.
// If there is nothing to copy it only compares two sizes. Damage is left for whoever opens the journal to report.
func MirrorClosed(fsys disk.FS, path string) error {
	size, _ := fsys.Size(path) // a file that is missing has none
	mirrored, _ := fsys.Size(MirrorPath(path))
	if mirrored >= size {
		return nil
	}
	mark, err := ReadMark(fsys, path)
	if err != nil || mirrored >= mark.Offset {
		return err
	}
	err = disk.Use(fsys, path, os.O_RDONLY, func(f disk.File) error {
		j := &Journal{fs: fsys, path: path, file: f, end: mark}
		return j.Mirror()
	})
	if errors.Is(err, refusal.JournalDamaged) {
		return nil
	}
	return err
}
