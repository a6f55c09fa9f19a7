package repair

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// ErrUnknownLoss marks damage that took lines of which no copy is left, so that any event may be among them.
var ErrUnknownLoss = errors.New("what was lost cannot be known")

// Draft is the sound history that a salvage builds, one commit at a time. It knows what the events mean.
type Draft interface {
	// Fold adds, unchanged, a commit that its chain proves.
	Fold(events [][]byte) error
	// Take adds what should stand for events that follow a loss.
	Take(events [][]byte) error
	// TakeSnapshot adds what the old index holds, and tells taking the subject of each event.
	TakeSnapshot(ctx context.Context, taking func(what, id string)) error
	// Finish adds what Take could not yet.
	Finish() error
	// Subject says in words what an event records, and the id of the thing that it is about, if any.
	// No words means that its loss is not worth naming.
	Subject(event []byte) (what, id string)
}

// Salvage is one reading of a damaged journal into a Draft.
type Salvage struct {
	FS      disk.FS
	Journal string
	Name    string // of the journal, as people know it
	Cause   error  // is reported if nothing more exact is found
	Covered int64  // how many commits the old index covers
	AtStake string // what an unknown loss may have taken, and what to do about it

	Findings
	firstLossy int64 // the number of the first commit that cannot be proved; 0 if all can
	unknown    bool
}

// Run names the damage and fills draft. It changes no file of the journal's.
func (s *Salvage) Run(ctx context.Context, draft Draft) error {
	err := s.each(ctx, func(stretch Stretch) error {
		s.survey(stretch, draft)
		return nil
	})
	if err != nil {
		return err
	}
	if len(s.list) == 0 { // every line is sound, but they contradict each other or the mark
		s.firstLossy, s.unknown = s.Covered+1, true
		s.Note("", "%s", refusal.From(s.Cause).Message)
	}
	if s.Lossy() {
		return s.takeWhatIsLeft(ctx, draft)
	}
	return s.each(ctx, func(whole Stretch) error { return draft.Fold(whole.Events) })
}

// Lossy reports, after Run, whether the draft may differ from the journal as it was written.
func (s *Salvage) Lossy() bool { return s.firstLossy > 0 }

// UnknownLoss reports, after Run, whether an event that was to be mirrored may be lost for good.
func (s *Salvage) UnknownLoss() bool { return s.unknown }

func (s *Salvage) each(ctx context.Context, visit func(Stretch) error) error {
	return ReadStretches(s.FS, s.Journal, s.Covered, func(stretch Stretch) error {
		return cmp.Or(ctx.Err(), visit(stretch))
	})
}

var legibleID = regexp.MustCompile(`"id":"(sha256:[0-9a-f]{64})"`)

// survey names the damage to one stretch.
func (s *Salvage) survey(stretch Stretch, draft Draft) {
	commits := fmt.Sprint("commit ", stretch.First)
	if stretch.Last > stretch.First {
		commits = fmt.Sprintf("commits %d to %d", stretch.First, stretch.Last)
	}
	if stretch.Lossy {
		s.firstLossy = cmp.Or(s.firstLossy, stretch.First)
		if stretch.Last > s.Covered && !stretch.Routine {
			s.unknown = true
			commits += "; " + s.AtStake
		}
	}
	if stretch.Mirrored {
		commits += "; its mirror has what was lost"
	}
	unreadable := stretch.Lossy || stretch.Mirrored
	if stretch.Converted {
		s.Note("", "the line ends of %s were changed to CRLF, which can be undone exactly", s.Name)
	}
	if unreadable && len(stretch.Corrupt) == 0 {
		s.Note("", "line %d of %s starts a part that is missing or changed: %s", stretch.Line, s.Name, commits)
	}
	for _, run := range stretch.Corrupt {
		if unreadable {
			var id string
			if legible := legibleID.FindSubmatch(run.Text); legible != nil {
				id = string(legible[1])
			}
			s.Note(id, "line %d of %s cannot be read, in %s", run.Line, s.Name, commits)
			continue
		}
		line, _, _ := bytes.Cut(run.Text, []byte("\n"))
		what, id := draft.Subject(line)
		what = cmp.Or(what, "part of "+commits)
		s.Note(id, "line %d of %s is damaged, and can be corrected exactly; it records %s", run.Line, s.Name, what)
	}
}

// takeWhatIsLeft prefers the old index for as far as it reaches, if that is past the first loss.
func (s *Salvage) takeWhatIsLeft(ctx context.Context, draft Draft) error {
	var taken int64
	if s.Covered >= s.firstLossy {
		if err := s.takeSnapshot(ctx, draft); err != nil {
			return err
		}
		taken = s.Covered
	}
	err := s.each(ctx, func(stretch Stretch) error {
		if stretch.Last <= taken {
			return nil
		}
		return draft.Take(stretch.Events)
	})
	if err != nil {
		return err
	}
	return draft.Finish()
}

// takeSnapshot takes all that the old index covers, and names what the journal alone would have lost.
func (s *Salvage) takeSnapshot(ctx context.Context, draft Draft) error {
	key := func(what, id string) [16]byte {
		sum := sha256.Sum256([]byte(what + id))
		return [16]byte(sum[:16])
	}
	left := map[[16]byte]bool{key("", ""): true}
	err := s.each(ctx, func(stretch Stretch) error {
		for _, event := range stretch.Events {
			left[key(draft.Subject(event))] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return draft.TakeSnapshot(ctx, func(what, id string) {
		if !left[key(what, id)] {
			s.Note(id, "%s has lost %s, which derived/ still has", s.Name, what)
		}
	})
}
