package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

// survey is a search of one space for the text of some entries. It can go on from where it stopped.
type survey struct {
	space, seat string
	targets     []envelope.Hash // the copies among them too
	how         promotion.Erasing

	text   erasure.Text
	copies []index.Entry // that the targets would leave
	size   int64         // of the log that was searched
	last   envelope.Hash // the id of its newest entry, as a failover can put another log in its place
}

// surveysOf returns one for each space in which the submission erases.
func surveysOf(screened promotion.Screened) (surveys []survey) {
	for _, verified := range screened.Entries() {
		e := verified.Entry()
		if !e.Does(promotion.Erase) {
			continue
		}
		i := slices.IndexFunc(surveys, func(s survey) bool { return s.space == e.Space && s.seat == e.Seat })
		if i < 0 {
			i = len(surveys)
			surveys = append(surveys, survey{space: e.Space, seat: e.Seat, how: screened.Erasing()})
		}
		surveys[i].targets = append(surveys[i].targets, e.Verdict.Target)
	}
	return surveys
}

// entries returns the targets that the space has, and those of them whose text is meant.
func (s survey) entries(in index.Space) (all, meant []index.Entry) {
	isCopy := map[envelope.Hash]bool{}
	for _, id := range s.how.Copies {
		isCopy[id] = true
	}
	for _, id := range s.targets {
		if e, found := in.ByID(id); found {
			all = append(all, e)
		}
	}
	all = index.ByPosition(all)
	return all, slices.DeleteFunc(slices.Clone(all), func(e index.Entry) bool { return isCopy[e.ID] })
}

// upTo returns the survey of all that r has. Content that is damaged is taken to hold nothing.
func (s survey) upTo(r index.Reader) (survey, error) {
	all, meant := s.entries(r.Space)
	if s.how.KeepCopies {
		return s, nil
	}
	text, err := erasure.TextOf(&r, meant, s.how.Only)
	if err != nil {
		return s, cmp.Or(r.Unreached, err)
	}
	size := r.Size()
	if !text.Same(s.text) || s.size == 0 || s.size > size || r.At(s.size-1).ID != s.last {
		s.copies, s.size = nil, 0
	}
	positions := index.Map(s.copies, func(e index.Entry) int64 { return e.Position })
	positions = slices.AppendSeq(positions, index.Positions(r.View, r.Everything(), s.size))
	if r.InOrder != nil {
		r.Body = r.InOrder()
	}
	s.text, s.copies, s.size = text, text.Copies(&r, slices.Values(positions), all), size
	if size > 0 {
		s.last = r.At(size - 1).ID
	}
	return s, r.Unreached
}

// Copies returns the other entries of a space that must be erased with the targets,
// or with the part of their text in only.
func (l *Ledger) Copies(space string, targets []envelope.Hash, only string) ([]envelope.Hash, error) {
	return read(l, space, func(r *reader) ([]envelope.Hash, error) {
		s, err := survey{targets: targets, how: promotion.Erasing{Only: only}}.upTo(r.Reader)
		if err != nil || len(s.copies) == 0 {
			return []envelope.Hash{}, err
		}
		ids := index.Map(s.copies, func(e index.Entry) envelope.Hash { return e.ID })
		_, meant := s.entries(r.Space)
		return ids, erasure.CheckNoneCurrent(&r.Reader, meant[0], s.copies)
	})
}

// surveyAhead does the searching that need not keep other writers waiting. What fails here is done again in the commit.
func (l *Ledger) surveyAhead(screened promotion.Screened) []survey {
	surveys := surveysOf(screened)
	for i, s := range surveys {
		further, err := read(l, s.space, func(r *reader) (survey, error) {
			if err := CheckMember(r.Seats, s.seat, s.space); err != nil {
				return s, err
			}
			return s.upTo(r.Reader)
		})
		if err == nil {
			surveys[i] = further
		}
	}
	return surveys
}

// eraser carries out the erasures of one commit.
type eraser struct {
	commit
	surveys []survey
	// refused is kept until the gate has spoken, which must be the first to tell an outsider no.
	refused error
}

// beginErasing comes before the entries are appended, while their text can be read. It bars that text.
func (l *Ledger) beginErasing(c commit, ahead []survey) (*eraser, error) {
	x := &eraser{commit: c}
	for _, s := range ahead {
		r := x.log.In(s.space)
		if CheckMember(r.Seats, s.seat, s.space) != nil {
			continue // the gate refuses it
		}
		all, meant := s.entries(r.Space)
		s, err := s.upTo(*r)
		x.surveys = append(x.surveys, s)
		x.refused = cmp.Or(x.refused, checkUncited(r, s.seat, all), err)
		if x.refused != nil || s.how.KeepCopies || len(meant) == 0 {
			continue
		}
		x.refused = cmp.Or(
			x.checkOriginals(s.seat, meant),
			erasure.Refuse(r, s.seat, meant[0], s.copies),
			l.checkOldCopies(c.Office, r.Space, all),
		)
		if x.refused != nil {
			continue
		}
		if err := x.bar(s, s.space); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *eraser) bar(s survey, space string) error {
	return emitBars(x.tx, s.text.Bars(x.Key, space, s.seat))
}

func emitBars(tx *tx, all []erasure.Bars) error {
	for _, bars := range all {
		if err := tx.Emit(event{Bars: &bars}); err != nil {
			return err
		}
	}
	return nil
}

// finish comes after the entries have passed the gate. It reports whether it has added entries of its own.
func (x *eraser) finish() (added bool, err error) {
	if x.refused != nil {
		return false, x.refused
	}
	before := x.log.Size()
	for _, s := range x.surveys {
		all, _ := s.entries(x.log.In(s.space).Space)
		if err := x.eraseForks(s, all); err != nil {
			return false, err
		}
	}
	return x.log.Size() > before, nil
}

// checkUncited keeps an agent from erasing the evidence of another seat's claim, whose link to it may be shared.
func checkUncited(r *index.Reader, seat string, targets []index.Entry) error {
	for _, target := range targets {
		if !target.Is(promotion.Evidence) || !r.Holds(target.Record.Content) || r.Approver(seat) {
			continue
		}
		for _, claim := range r.Citing(target.Record.Digest) {
			gaveUp := r.Erased(claim.Record.Content) || slices.Contains(r.Erasers(target.Record.Content), claim.Seat)
			if claim.Seat != seat && !gaveUp {
				return refusal.NotAllowed.New("entry %s, which %s did not sign, cites that evidence, "+
					"so only an approver may erase it",
					claim.ID.Short(), seat)
			}
		}
	}
	return nil
}

// checkOldCopies refuses to erase content that a copy of the ledger's files, which nothing keeps up, has too.
func (l *Ledger) checkOldCopies(o Office, s index.Space, targets []index.Entry) error {
	if o.OldCopies == nil {
		return nil
	}
	erased := s.ErasureOfAll(targets)
	for _, dir := range o.OldCopies() {
		stores, err := storesAny(l.fs, journalIn(dir), erased)
		if err != nil {
			return err
		}
		if stores {
			quoted := "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
			return refusal.CopiesRemain.New("the text also stands in %s, which a move of the office left; nothing was erased",
				filepath.Base(dir)).
				WithHint("Nothing reads that folder. Have the operator remove it with `rm -r %s`, and erase again.", quoted)
		}
	}
	return nil
}

// storesAny reports whether a journal gives a place for any of the content.
func storesAny(fsys disk.FS, path string, digests map[envelope.Hash]bool) (found bool, err error) {
	err = disk.Use(fsys, path, os.O_RDONLY, func(f disk.File) error {
		lines := bufio.NewScanner(io.NewSectionReader(f, 0, math.MaxInt64))
		lines.Buffer(nil, maxLine)
		for !found && lines.Scan() {
			for member := range bytes.SplitSeq(lines.Bytes(), []byte(`{"digest":"`)) {
				spelt, _, _ := bytes.Cut(member, []byte(`"`))
				digest, _ := envelope.ParseHash(string(spelt))
				found = found || digests[digest]
			}
		}
		return lines.Err()
	})
	return found, disk.IgnoreMissing(err)
}

// checkNotErased is the office's demand that an entry which has passed the gate brings back nothing that is barred to
// its seat. Evidence that comes with a claim does not stop that, and is left out.
func checkNotErased(r *index.Reader, o Office, e promotion.Entry, screened promotion.Screened, isNew bool) error {
	last := screened.Entries()[len(screened.Entries())-1].Entry()
	if e.Is(promotion.Evidence) && !last.Is(promotion.Claim) && r.Barred(e.Record.Content, e.Seat) {
		return refusal.ContentErased.New("these bytes were erased from the space %s", r.Name).
			WithHint("Cite them without their bytes, as %s.", e.Record.Digest)
	}
	if !isNew {
		return nil
	}
	if original, found := r.Original(e); found && e.Record.Content != none && lostItsText(r.View, original) {
		return refusal.ContentErased.New("a decision was erased while its space was being forked").WithHint("Fork it again.")
	}
	return cmp.Or(erasure.CheckEntry(r, o.Key, e, screened.Contents()), r.Unreached)
}
