package repair

import (
	"slices"

	"github.com/saipost/saipost/internal/storage/journal"
)

// filler passes on the stretches of a salvage, and fills the first gap in them from the mirror.
// From that gap to the mirror's end, the journal's own stretches only say where it is damaged.
type filler struct {
	mirror  journal.Mirror
	vouched journal.Position // the journal's end when a writer that keeps the mirror last saw it
	yield   func(Stretch) error

	proven   journal.Position // the end of the commits before the first gap
	asked    bool             // the mirror has been read
	filled   journal.Position // the end of the commits that it gave; zero if it gave none
	complete bool             // it has every commit that its owner mirrors
}

// pass takes the next stretch of the journal, whose closing line names end.
func (f *filler) pass(s Stretch, end journal.Position) error {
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
	if !f.mirror.Holds(f.proven) { // it ends before the gap, or is of another history
		end := f.mirror.End()
		f.complete = end.Commit < f.proven.Commit && f.mirror.EndsAt(end)
		return nil
	}
	end, err := f.mirror.Replay(f.proven, func(events [][]byte, at journal.Position) error {
		f.filled = at
		return f.yield(Stretch{Events: events, First: at.Commit, Last: at.Commit})
	})
	f.complete = f.mirror.EndsAt(end)
	return err
}

// remainder returns what a stretch has past the mirror's end. An event that came twice could undo a later one.
func (f *filler) remainder(s Stretch, end journal.Position) Stretch {
	given := map[string]int{}
	for _, event := range s.Events {
		given[string(event)] = 0
	}
	_, _ = f.mirror.Replay(f.proven, func(events [][]byte, at journal.Position) error { // this cannot fail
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
	next := f.filled.After(journal.AppendLines(nil, s.Events))
	s.Lossy = next.Commit != end.Commit || next.Chain != end.Chain
	s.Mirrored = !s.Lossy
	if s.Lossy {
		s.First = next.Commit
	}
	return s
}
