package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Apply receives the events of one whole commit, and where it ends.
type Apply func(events [][]byte, end Position) error

// stop is where a replay ended, and what it had read of the commit after that.
type stop struct {
	end    Position
	lines  []byte
	events [][]byte
}

func (s stop) badLine() int64 { return s.end.Lines + int64(len(s.events)) + 1 }

// replay applies commits until limit, or the first line that fails.
func replay(file io.ReaderAt, from Position, limit int64, apply Apply) (stop, error) {
	s := stop{end: from}
	lines := ScanLines(io.NewSectionReader(file, from.Offset, limit-from.Offset))
	for lines.Scan() {
		line := lines.Bytes()
		event, ok := ReadLine(line)
		if !ok {
			break
		}
		if !bytes.HasPrefix(line, []byte(CloserPrefix)) {
			s.lines, s.events = append(s.lines, line...), append(s.events, event)
			continue
		}
		next := s.end.After(s.lines)
		if !bytes.Equal(line, next.Closer()) {
			break
		}
		if err := apply(s.events, next); err != nil {
			return s, err
		}
		s = stop{end: next, lines: s.lines[:0]}
	}
	return s, lines.Err()
}

// Read applies every commit up to end, from the file that has the journal's name now.
// It refuses if any of it is damaged.
func (j *Journal) Read(end Position, apply Apply) error {
	var s stop
	err := disk.Use(j.fs, j.path, os.O_RDONLY, func(f disk.File) (err error) {
		s, err = replay(f, Position{}, end.Offset, apply)
		return err
	})
	if disk.IgnoreMissing(err) == nil && s.end != end {
		return j.damaged(s, end.Commit)
	}
	return err
}

// Recover applies the commits after from, which the journal must hold, and
// makes them durable. A torn last commit was never acknowledged: it is moved
// to the file that Recover returns. Any other fault is refused as damage, and
// changes nothing.
func (j *Journal) Recover(from Position, apply Apply) (setAside string, err error) {
	size, err := j.file.Size()
	if err != nil {
		return "", err
	}
	mark, err := j.readMark()
	if err != nil {
		return "", err
	}
	s, err := replay(j.file, from, size, apply)
	if err != nil {
		return "", err
	}
	if !j.Strict && s.end.After(s.lines) == mark && size <= mark.Offset {
		// Only the closing line is corrupt, and the mark proves what it said.
		closer := mark.Closer()
		if err := disk.WriteAt(j.file, closer, mark.Offset-int64(len(closer))); err != nil {
			return "", err
		}
		if err := apply(s.events, mark); err != nil {
			return "", err
		}
		s, size = stop{end: mark}, mark.Offset
	}
	if mark.Offset > s.end.Offset {
		return "", j.damaged(s, mark.Commit)
	}
	m := MirrorOf(j.fs, j.path)
	mirrored := m.End()
	if mirrored.Offset > s.end.Offset && m.Holds(s.end) {
		return "", j.damaged(s, mirrored.Commit)
	}
	// A journal that ends at its own mark, and is not behind its mirror, was put back whole, on purpose.
	if j.Seen.Offset > s.end.Offset && (mark != s.end || mark == Position{}) {
		return "", j.damaged(s, j.Seen.Commit)
	}
	if held, err := holds(j.file, mark); err != nil {
		return "", err
	} else if !held {
		return "", refusal.JournalDamaged.New("line %d of %s is not the commit that its mark names", mark.Lines, j.path)
	}
	if s.end.Offset < size {
		setAside, err = j.setTailAside(s, size)
		if disk.Full(err) { // reading goes on
			j.clearTail = func() error { _, err := j.setTailAside(s, size); return err }
		} else if err != nil {
			return "", err
		}
	}
	j.end = s.end
	if j.end != mark {
		// A killed writer may have left these commits in the page cache alone.
		// After a failed sync they even count as clean there, until written again.
		unmarked := io.NewSectionReader(j.file, mark.Offset, j.end.Offset-mark.Offset)
		if _, err := io.Copy(io.NewOffsetWriter(j.file, mark.Offset), unmarked); err != nil {
			return "", err
		}
		if err := j.file.Sync(); err != nil {
			return "", err
		}
		j.mark()
	}
	return setAside, nil
}

// CountSound counts the lines that start with prefix,
// up to the first line of the journal at path that fails its checksum.
func CountSound(fsys disk.FS, path, prefix string) (count int64, err error) {
	err = disk.Use(fsys, path, os.O_RDONLY, func(f disk.File) error {
		lines := ScanLines(io.NewSectionReader(f, 0, math.MaxInt64))
		for lines.Scan() && Intact(lines.Bytes()) {
			if bytes.HasPrefix(lines.Bytes(), []byte(prefix)) {
				count++
			}
		}
		return lines.Err()
	})
	return count, disk.IgnoreMissing(err)
}

func (j *Journal) damaged(s stop, acknowledged int64) error {
	return refusal.JournalDamaged.New("line %d of %s is damaged or missing, in commit %d of at least %d",
		s.badLine(), j.path, s.end.Commit+1, acknowledged)
}

// checkTear refuses what lies between s and size, unless it can be one unfinished commit.
func (j *Journal) checkTear(s stop, size int64) error {
	// A commit begins only when the one before is synced. So a closing line
	// with more after it, or one of a later commit, shows that this is no tear.
	own := fmt.Appendf(nil, CloserPrefix+"%d,", s.end.Commit+1)
	lines := ScanLines(io.NewSectionReader(j.file, s.end.Offset, size-s.end.Offset))
	for closed := false; lines.Scan(); {
		line := lines.Bytes()
		isCloser := Intact(line) && bytes.HasPrefix(line, []byte(CloserPrefix))
		if closed || isCloser && !bytes.HasPrefix(line, own) {
			return j.damaged(s, s.end.Commit+2)
		}
		closed = isCloser
	}
	return lines.Err()
}

func (j *Journal) setTailAside(s stop, size int64) (string, error) {
	if err := j.checkTear(s, size); err != nil {
		return "", err
	}
	dir := filepath.Join(filepath.Dir(j.path), "torn")
	if err := disk.EnsureDir(j.fs, dir); err != nil {
		return "", err
	}
	path := filepath.Join(dir, fmt.Sprintf("commit-%d-%d", s.end.Commit+1, time.Now().UnixNano()))
	if err := disk.Replace(j.fs, path, io.NewSectionReader(j.file, s.end.Offset, size-s.end.Offset)); err != nil {
		return "", err
	}
	return path, disk.Cut(j.file, s.end.Offset)
}

// Peek applies the whole commits that the journal at path has now, while another
// process may be appending, and returns where they end. That is at or past every
// commit acknowledged before the call. It changes nothing; size is an upper bound of the end.
func Peek(
	fsys disk.FS, path string, apply func(events [][]byte, end Position, size int64) error,
) (end Position, err error) {
	mark, err := ReadMark(fsys, path) // before the size, so that it cannot be ahead
	if err != nil {
		return end, err
	}
	m := MirrorOf(fsys, path)
	mirrored := m.End() // likewise
	j := &Journal{path: path}
	err = disk.UseSized(fsys, path, os.O_RDONLY, func(f disk.File, size int64) error {
		s, err := replay(f, Position{}, size, func(events [][]byte, end Position) error {
			return apply(events, end, size)
		})
		j.file, end = f, s.end
		held, errHeld := holds(f, mark)
		if err := errors.Join(err, errHeld); err != nil {
			return err
		}
		if end.Offset < mark.Offset || !held {
			return j.damaged(s, mark.Commit)
		}
		if mirrored.Offset > end.Offset && m.Holds(end) {
			return j.damaged(s, mirrored.Commit)
		}
		return j.checkTear(s, size)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = refusal.JournalDamaged.New("%s is missing", path)
	}
	return end, err
}

// Scrub tests the checksum of each line in the last limit bytes before end, in the file that has the journal's
// name now. It is far quicker than Read, and like that may run beside a writer.
func (j *Journal) Scrub(end Position, limit int64) error {
	at := max(0, end.Offset-limit)
	err := disk.Use(j.fs, j.path, os.O_RDONLY, func(f disk.File) error {
		lines := ScanLines(io.NewSectionReader(f, at, end.Offset-at))
		if at > 0 && lines.Scan() { // it starts in the middle of a line
			at += int64(len(lines.Bytes()))
		}
		for lines.Scan() && Intact(lines.Bytes()) {
			at += int64(len(lines.Bytes()))
		}
		return lines.Err()
	})
	if disk.IgnoreMissing(err) == nil && at != end.Offset {
		return refusal.JournalDamaged.New("the line at byte %d of %s is damaged or missing", at, j.path)
	}
	return err
}
