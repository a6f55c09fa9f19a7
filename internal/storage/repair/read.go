package repair

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

// maxCorrupt is the most of one run of bad lines that is kept for correcting and naming.
const maxCorrupt = 2 * (journal.MaxEvent + journal.TrailerSize)

// Stretch is one commit of a journal, or all that can be read of several.
type Stretch struct {
	Events [][]byte
	// First and Last are the numbers of the commits that it stands for.
	First, Last int64
	// Corrupt are its runs of lines that fail their checksums.
	Corrupt []CorruptRun
	// Line is where it starts in the file, from 1.
	Line int64
	// Lossy means that events may be missing. Otherwise its chain proves Events, even if lines were corrupt.
	Lossy bool
	// Mirrored means that events were missing, and that the mirror has given its commits in stretches of their own.
	Mirrored bool
	// Routine means, of a lossy stretch, that it lies past a complete mirror. It had nothing that its owner mirrors.
	Routine bool
	// Converted means that it has the first line that is sound but for ending in CRLF.
	// All such lines are read as they were written.
	Converted bool
}

// CorruptRun is a run of lines that fail their checksums.
type CorruptRun struct {
	Line int64
	// Text is what they said, if the stretch is not lossy; otherwise what they say now.
	Text []byte
}

// reader gathers the lines since the last closing line.
type reader struct {
	filler
	end       journal.Position
	line      int64
	stretch   Stretch
	chained   []byte // its event lines, as the chain covers them
	corrected []int  // the events that only a checksum vouches for
	bad       []byte

	converted bool
}

// ReadStretches reads all that can be read of the journal at path and its mirror, whatever their damage, and changes
// nothing. Commits up to the mark's, or to the number acknowledged, that are not there are a lossy stretch.
// A torn commit after those is left out.
func ReadStretches(fsys disk.FS, path string, acknowledged int64, yield func(Stretch) error) error {
	mark, err := journal.ReadMark(fsys, path)
	if err != nil {
		return err
	}
	fill := filler{mirror: journal.MirrorOf(fsys, path), vouched: journal.Vouched(fsys, path), yield: yield}
	s := &reader{filler: fill, stretch: Stretch{Line: 1}}
	acknowledged = max(acknowledged, mark.Commit)
	err = disk.Use(fsys, path, os.O_RDONLY, func(f disk.File) error {
		lines := journal.ScanLines(io.NewSectionReader(f, 0, math.MaxInt64))
		for lines.Scan() {
			if err := s.read(lines.Bytes()); err != nil {
				return err
			}
		}
		return errors.Join(lines.Err(), s.correct())
	})
	if errors.Is(err, fs.ErrNotExist) {
		acknowledged = max(acknowledged, 1)
	} else if err != nil {
		return err
	}
	next := s.end.After(s.chained)
	if next.Commit == mark.Commit && next.Chain == mark.Chain { // all but the closing line is there
		if len(s.stretch.Corrupt) == 0 {
			s.stretch.Corrupt = []CorruptRun{{Line: s.line + 1}}
		}
		if err := s.close(mark); err != nil {
			return err
		}
	}
	if err := s.fill(); err != nil {
		return err
	}
	acknowledged = max(acknowledged, s.filled.Commit)
	if acknowledged > s.end.Commit {
		return s.close(journal.Position{Commit: acknowledged})
	}
	return nil
}

func (s *reader) read(line []byte) error {
	if text, crlf := bytes.CutSuffix(line, []byte("\r\n")); crlf {
		if plain := append(bytes.Clone(text), '\n'); journal.Intact(plain) {
			line = plain
			if !s.converted {
				s.stretch.Converted, s.converted = true, true
			}
		}
	}
	if !journal.Intact(line) {
		s.line++
		if len(s.bad) == 0 {
			s.stretch.Corrupt = append(s.stretch.Corrupt, CorruptRun{Line: s.line})
		}
		s.bad = append(s.bad, line[:min(len(line), maxCorrupt-len(s.bad))]...)
		return nil
	}
	if err := s.correct(); err != nil {
		return err
	}
	s.line++
	return s.take(line)
}

// correct ends a run of corrupt lines.
func (s *reader) correct() error {
	if len(s.bad) == 0 {
		return nil
	}
	lines := correct(s.bad)
	run := &s.stretch.Corrupt[len(s.stretch.Corrupt)-1]
	run.Text, s.bad = s.bad, nil
	if lines != nil {
		run.Text = bytes.Join(lines, nil)
	}
	for _, line := range lines {
		if !bytes.HasPrefix(line, []byte(journal.CloserPrefix)) {
			s.corrected = append(s.corrected, len(s.stretch.Events))
		}
		if err := s.take(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *reader) take(line []byte) error {
	object, _ := journal.ReadLine(line)
	var closed journal.Position
	if bytes.HasPrefix(line, []byte(journal.CloserPrefix)) && json.Unmarshal(object, &closed) == nil {
		return s.close(closed)
	}
	s.chained, s.stretch.Events = append(s.chained, line...), append(s.stretch.Events, object)
	return nil
}

// close ends a stretch at a closing line, and goes on from the chain that this names.
func (s *reader) close(end journal.Position) error {
	done, want := s.stretch, s.end.After(s.chained)
	done.First, done.Last = want.Commit, end.Commit
	done.Lossy = want.Commit != end.Commit || want.Chain != end.Chain
	if done.Lossy {
		for _, i := range slices.Backward(s.corrected) {
			done.Events = slices.Delete(done.Events, i, i+1)
		}
	} else {
		end = want // which has the offset too
	}
	s.end, s.stretch, s.chained, s.corrected = end, Stretch{Line: s.line + 1}, s.chained[:0], nil
	return s.pass(done, end)
}
