package journal

import (
	"bytes"
	"slices"

	"github.com/saipost/saipost/internal/storage/disk"
)

// filler passes on the stretches of a salvage, and fills the first gap in them from the mirror.
// From that gap to the mirror's end, the journal's own stretches only say where it is damaged.
type filler struct {
	mirror  mirror
	vouched Position // the journal's end when a writer that keeps the mirror last saw it
	yield   func(Stretch) error

	proven   Position // the end of the commits before the first gap
	asked    bool     // the mirror has been read
	filled   Position // the end of the commits that it gave; zero if it gave none
	complete bool     // it has every commit that its owner mirrors
}

// vouchedAt returns the second line of a journal's mark. A version that keeps no mirror writes only the first,
// and its commits may hold a ban, however complete the mirror looks.
func vouchedAt(fsys disk.FS, path string) Position {
	mark, _ := disk.ReadFile(fsys, MarkPath(path), 1024) // one that cannot be read vouches for nothing
	_, rest, _ := bytes.Cut(mark, []byte("\n"))
	return DecodePosition(rest[:bytes.IndexByte(rest, '\n')+1])
}

// pass takes the next stretch of the journal, whose closing line names end.
func (f *filler) pass(s Stretch, end Position) error {
	if !s.Lossy && !f.asked {
		f.proven = end
		return f.yield(s)
	}
	if err := f.fill(); err != nil {
		return err
	}
	switch {
	case s.Last <= f.filled.Commit:
		s.Events, s.Mirrored, s.Lossy = nil, s.Lossy, false
	case s.First <= f.filled.Commit:
		s = f.remainder(s, end)
	}
	s.Routine = s.Lossy && f.complete && s.Last <= f.vouched.Commit
	return f.yield(s)
}

// fill yields, once, the mirror's commits after those that the journal has proved.
func (f *filler) fill() error {
	if f.asked {
		return nil
	}
	f.asked = true
	if !f.mirror.holds(f.proven) { // it ends before the gap, or is of another history
		end := f.mirror.end()
		f.complete = end.Commit < f.proven.Commit && f.mirror.endsAt(end)
		return nil
	}
	end, err := f.mirror.replay(f.proven, func(events [][]byte, at Position) error {
		f.filled = at
		return f.yield(Stretch{Events: events, First: at.Commit, Last: at.Commit})
	})
	f.complete = f.mirror.endsAt(end)
	return err
}

// remainder returns what a stretch has past the mirror's end. An event that came twice could undo a later one.
func (f *filler) remainder(s Stretch, end Position) Stretch {
	given := map[string]int{}
	for _, event := range s.Events {
		given[string(event)] = 0
	}
	_, _ = f.mirror.replay(f.proven, func(events [][]byte, at Position) error { // this cannot fail
		for _, event := range events {
			count, inStretch := given[string(event)]
			if inStretch && at.Commit >= s.First {
				given[string(event)] = count + 1
			}
		}
		return nil
	})
	s.Events = slices.DeleteFunc(s.Events, func(event []byte) bool {
		given[string(event)]--
		return given[string(event)] >= 0
	})
	next := f.filled.after(appendLines(nil, s.Events))
	s.Lossy = next.Commit != end.Commit || next.Chain != end.Chain
	s.Mirrored = !s.Lossy
	if s.Lossy {
		s.First = next.Commit
	}
	return s
}
