package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/saipost/saipost/internal/storage/disk"
)

// maxSpoilt is the most of one run of bad lines that is kept for mending and naming.
const maxSpoilt = 2 * (MaxEvent + trailerSize)

// Stretch is one commit of a journal, or all that can be read of several.
type Stretch struct {
	Events [][]byte
	// First and Last are the numbers of the commits that it stands for.
	First, Last int64
	// Spoilt are its runs of lines that fail their checksums.
	Spoilt []Spoilt
	// Line is where it starts in the file, from 1.
	Line int64
	// Lossy means that events may be missing. Otherwise its chain proves Events, even if lines were spoilt.
	Lossy bool
	// Mirrored means that events were missing, and that the mirror has given its commits in stretches of their own.
	Mirrored bool
	// Routine means, of a lossy stretch, that it lies past a complete mirror. It had nothing that its owner mirrors.
	Routine bool
	// Converted means that it has the first line that is sound but for ending in CRLF. All such lines are read as they were written.
	Converted bool
}

// Spoilt is a run of lines that fail their checksums.
type Spoilt struct {
	Line int64
	// Text is what they said, if the stretch is not lossy; otherwise what they say now.
	Text []byte
}

// salvager gathers the lines since the last closing line.
type salvager struct {
	filler
	end     Position
	line    int64
	stretch Stretch
	chained []byte // its event lines, as the chain covers them
	mended  []int  // the events that only a checksum vouches for
	bad     []byte

	converted bool
}

// Salvage reads all that can be read of the journal at path and its mirror, whatever their damage, and changes nothing.
// Commits up to the mark's, or to the number acknowledged, that are not there are a lossy stretch. A torn commit after those is left out.
func Salvage(fsys disk.FS, path string, acknowledged int64, yield func(Stretch) error) error {
	mark, err := markAt(fsys, path)
	if err != nil {
		return err
	}
	fill := filler{mirror: mirrorOf(fsys, path), vouched: vouchedAt(fsys, path), yield: yield}
	s := &salvager{filler: fill, stretch: Stretch{Line: 1}}
	acknowledged = max(acknowledged, mark.Commit)
	err = disk.Use(fsys, path, os.O_RDONLY, func(f disk.File) error {
		lines := scanLines(io.NewSectionReader(f, 0, math.MaxInt64))
		for lines.Scan() {
			if err := s.read(lines.Bytes()); err != nil {
				return err
			}
		}
		return errors.Join(lines.Err(), s.mend())
	})
	if errors.Is(err, fs.ErrNotExist) {
		acknowledged = max(acknowledged, 1)
	} else if err != nil {
		return err
	}
	if next := s.end.after(s.chained); next.Commit == mark.Commit && next.Chain == mark.Chain { // all but the closing line is there
		if len(s.stretch.Spoilt) == 0 {
			s.stretch.Spoilt = []Spoilt{{Line: s.line + 1}}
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
		return s.close(Position{Commit: acknowledged})
	}
	return nil
}

func markAt(fsys disk.FS, path string) (Position, error) { return positionIn(fsys, MarkPath(path)) }

func positionIn(fsys disk.FS, markPath string) (Position, error) {
	line, err := disk.ReadFile(fsys, markPath, 1024)
	return DecodePosition(line[:bytes.IndexByte(line, '\n')+1]), disk.IgnoreMissing(err)
}

func (s *salvager) read(line []byte) error {
	if text, crlf := bytes.CutSuffix(line, []byte("\r\n")); crlf {
		if plain := append(bytes.Clone(text), '\n'); sound(plain) {
			if line = plain; !s.converted {
				s.stretch.Converted, s.converted = true, true
			}
		}
	}
	if !sound(line) {
		if s.line++; len(s.bad) == 0 {
			s.stretch.Spoilt = append(s.stretch.Spoilt, Spoilt{Line: s.line})
		}
		s.bad = append(s.bad, line[:min(len(line), maxSpoilt-len(s.bad))]...)
		return nil
	}
	if err := s.mend(); err != nil {
		return err
	}
	s.line++
	return s.take(line)
}

// mend ends a run of bad lines.
func (s *salvager) mend() error {
	if len(s.bad) == 0 {
		return nil
	}
	lines, spoilt := mend(s.bad), &s.stretch.Spoilt[len(s.stretch.Spoilt)-1]
	if spoilt.Text, s.bad = s.bad, nil; lines != nil {
		spoilt.Text = bytes.Join(lines, nil)
	}
	for _, line := range lines {
		if !bytes.HasPrefix(line, []byte(closerPrefix)) {
			s.mended = append(s.mended, len(s.stretch.Events))
		}
		if err := s.take(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *salvager) take(line []byte) error {
	object, _ := readLine(line)
	var closed Position
	if bytes.HasPrefix(line, []byte(closerPrefix)) && json.Unmarshal(object, &closed) == nil {
		return s.close(closed)
	}
	s.chained, s.stretch.Events = append(s.chained, line...), append(s.stretch.Events, object)
	return nil
}

// close ends a stretch at a closing line, and goes on from the chain that this names.
func (s *salvager) close(end Position) error {
	done, want := s.stretch, s.end.after(s.chained)
	done.First, done.Last, done.Lossy = want.Commit, end.Commit, want.Commit != end.Commit || want.Chain != end.Chain
	if done.Lossy {
		for i := len(s.mended) - 1; i >= 0; i-- {
			done.Events = append(done.Events[:s.mended[i]], done.Events[s.mended[i]+1:]...)
		}
	}
	if !done.Lossy {
		end = want // which has the offset too
	}
	s.end, s.stretch, s.chained, s.mended = end, Stretch{Line: s.line + 1}, s.chained[:0], nil
	return s.pass(done, end)
}
