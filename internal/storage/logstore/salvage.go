package logstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

// rescuedPerCommit bounds the commits that a salvage makes up itself.
const rescuedPerCommit = 512

// witness is an index from before the damage. It knows what the journal said up to cover.
type witness struct {
	index *derived.Index // nil if there is none to trust
	cover journal.Position
}

// salvage folds what is left of a damaged journal into an index of its own.
type salvage[E any] struct {
	findings
	store   *Store[E]
	rescuer Rescuer[E]
	witness witness
	// commit is given each commit of the sound journal that would give index.
	commit func(events [][]byte) error
	index  *derived.Index

	firstLossy int64 // the number of the first commit that cannot be proved; 0 if all can
	unknown    bool  // an event that is not routine may be lost for good
	unflushed  int
}

// salvage returns with the index open, and close deletes it. why is reported if nothing more exact is found.
func (s *Store[E]) salvage(ctx context.Context, purpose string, w witness, why error, commit func([][]byte) error) (_ *salvage[E], err error) {
	x := &salvage[E]{store: s, rescuer: s.config.Rescuer(), witness: w, commit: commit}
	if w.index != nil {
		if _, err := digest(w.index); err != nil {
			x.witness = witness{}
		}
	}
	if err := x.each(ctx, x.survey); err != nil {
		return nil, err
	}
	if len(x.list) == 0 { // every line is sound, but they contradict each other or the mark
		x.firstLossy, x.unknown = x.witness.cover.Commit+1, true
		x.Note("", "%s", messageOf(why))
	}
	if x.index, err = derived.Create(s.config.Index+purpose, s.config.Layout); err != nil {
		return nil, err
	}
	if x.firstLossy == 0 {
		err = x.each(ctx, func(whole journal.Stretch) error {
			return cmp.Or(s.fold(x.index, whole.Events, journal.Position{}), x.made(whole.Events))
		})
	} else {
		err = x.rescue(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, x.close(purpose))
	}
	return x, nil
}

func (x *salvage[E]) close(purpose string) error {
	return errors.Join(x.index.Close(), disk.IgnoreMissing(os.Remove(x.store.config.Index+purpose)))
}

func (x *salvage[E]) each(ctx context.Context, visit func(journal.Stretch) error) error {
	return journal.Salvage(x.store.config.FS, x.store.config.Journal, x.witness.cover.Commit, func(s journal.Stretch) error {
		return cmp.Or(ctx.Err(), visit(s))
	})
}

var legibleID = regexp.MustCompile(`"id":"(sha256:[0-9a-f]{64})"`)

// unnameable follows the place of a loss that neither an index nor the mirror covers.
const unnameable = "; if a revocation, keep, setting, verdict or erasure was recorded there, it may no longer count: look before the next sweep, and make it again"

// survey names the damage to one stretch.
func (x *salvage[E]) survey(s journal.Stretch) error {
	path := x.store.config.name()
	commits := fmt.Sprint("commit ", s.First)
	if s.Last > s.First {
		commits = fmt.Sprintf("commits %d to %d", s.First, s.Last)
	}
	if s.Lossy {
		x.firstLossy = cmp.Or(x.firstLossy, s.First)
		if s.Last > x.witness.cover.Commit && !s.Routine {
			x.unknown = true
			commits += unnameable
		}
	}
	if s.Mirrored {
		commits += "; its mirror has what was lost"
	}
	unreadable := s.Lossy || s.Mirrored
	if s.Converted {
		x.Note("", "the line ends of %s were changed to CRLF, which can be undone exactly", path)
	}
	if unreadable && len(s.Spoilt) == 0 {
		x.Note("", "line %d of %s starts a part that is missing or changed: %s", s.Line, path, commits)
	}
	for _, spoilt := range s.Spoilt {
		if unreadable {
			var id string
			if legible := legibleID.FindSubmatch(spoilt.Text); legible != nil {
				id = string(legible[1])
			}
			x.Note(id, "line %d of %s cannot be read, in %s", spoilt.Line, path, commits)
			continue
		}
		line, _, _ := bytes.Cut(spoilt.Text, []byte("\n"))
		what, id := x.subject(line)
		x.Note(id, "line %d of %s is damaged, and can be mended exactly; it records %s", spoilt.Line, path, cmp.Or(what, "part of "+commits))
	}
	return nil
}

func (x *salvage[E]) subject(line []byte) (what, id string) {
	var event E
	if json.Unmarshal(line, &event) != nil {
		return "", ""
	}
	return x.rescuer.Subject(event)
}

func (x *salvage[E]) made(events [][]byte) error {
	if len(events) == 0 {
		return nil
	}
	if x.unflushed += len(events); x.unflushed >= 4*flushEvery {
		x.unflushed = 0
		_ = x.index.Flush(nil) // the changes stay in memory
	}
	return x.commit(events)
}

// write makes one commit.
func (x *salvage[E]) write(fill func(*Rescue[E]) error) error {
	var tx *Tx[E]
	err := x.index.Write(func(b *derived.Batch) error {
		tx = x.store.begin(b)
		return fill(&Rescue[E]{tx, &x.findings})
	})
	if err != nil {
		return err
	}
	return x.made(tx.events)
}

func (x *salvage[E]) rescue(ctx context.Context) error {
	var retold int64
	if x.witness.cover.Commit >= x.firstLossy {
		if err := x.retell(ctx); err != nil {
			return err
		}
		retold = x.witness.cover.Commit
	}
	err := x.each(ctx, func(s journal.Stretch) error {
		if s.Last <= retold {
			return nil
		}
		return x.write(func(r *Rescue[E]) error {
			for _, line := range s.Events {
				if err := r.take(x.rescuer, line); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return x.write(func(r *Rescue[E]) error { return cmp.Or(x.rescuer.Finish(r), r.doubtBags()) })
}

// retell takes from the witness all that it covers, and names what the journal alone would have lost.
func (x *salvage[E]) retell(ctx context.Context) error {
	key := func(what, id string) [16]byte {
		sum := sha256.Sum256([]byte(what + id))
		return [16]byte(sum[:16])
	}
	left := map[[16]byte]bool{key("", ""): true}
	err := x.each(ctx, func(s journal.Stretch) error {
		for _, line := range s.Events {
			left[key(x.subject(line))] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	var events []E
	take := func(r *Rescue[E]) error {
		for _, event := range events {
			if what, id := x.rescuer.Subject(event); !left[key(what, id)] {
				x.Note(id, "%s has lost %s, which derived/ still has", x.store.config.name(), what)
			}
			if err := x.rescuer.Take(r, event); err != nil {
				return err
			}
		}
		events = events[:0]
		return ctx.Err()
	}
	return x.witness.index.Read(func(v *derived.View) error {
		for event := range x.rescuer.Retell(x.store.bags.view(v)) {
			if events = append(events, event); len(events) == rescuedPerCommit {
				if err := x.write(take); err != nil {
					return err
				}
			}
		}
		return x.write(take)
	})
}
