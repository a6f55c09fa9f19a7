package documents

import (
	"slices"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
)

// Raises reports whether an entry could make a matter of a change.
func Raises(e promotion.Entry) bool { return e.Is(promotion.Document) || e.Does(promotion.Ratify) }

// Matters returns those of the newest open changes, and whether there are older ones.
func Matters(r *index.Reader) (matters []recall.Matter, partial bool) {
	open := slices.Collect(index.Positions(r.View, space{r.Space}.open(), 0))
	for _, position := range open[max(0, len(open)-recall.MaxMatters):] {
		matters = append(matters, matterOf(r, r.At(position))...)
	}
	return matters, len(open) > recall.MaxMatters
}

// MattersAround returns those of the changes that some entries are or approve, and of the pending ones that those passed.
func MattersAround(r *index.Reader, entries []index.Entry) (matters []recall.Matter) {
	s := space{r.Space}
	for _, e := range entries {
		change, isChange := changeIn(s, e)
		if !isChange {
			continue
		}
		changes := []index.Entry{change}
		if s.fate(change).state == document.Applied {
			changes = s.All(s.proposed(change.Record))
		}
		for _, each := range changes {
			matters = append(matters, matterOf(r, each)...)
		}
	}
	return matters
}

// changeIn returns the change that an entry is, or approves.
func changeIn(s space, e index.Entry) (index.Entry, bool) {
	if e.Does(promotion.Ratify) {
		e = s.TargetOf(e.Entry)
	}
	return e, e.Is(promotion.Document)
}

// matterOf is the one rule of what waits because of a change. Where every member may settle a conflict,
// it waits only for the two writers and the approvers.
func matterOf(r *index.Reader, change index.Entry) []recall.Matter {
	s := space{r.Space}
	f := s.fate(change)
	if !f.isOpen() || r.Erased(change.Record.Content) {
		return nil
	}
	matter := r.Matter(recall.PendingChange, change)
	asked := r.IndependentOf(change.Seat, r.Approvers())
	if f.state == document.Conflict {
		winner := s.lineage(change.Record).Revision(f.collidedWith)
		matter = r.Matter(recall.OpenConflict, collision(s, change, winner))
		matter.Other = winner.Seat
		writers := s.ruling(change.Record.Name).Writers
		if len(writers) == 0 {
			writers = []string{winner.Seat}
		}
		asked = slices.Concat([]string{change.Seat}, writers, r.Approvers())
	}
	matter.ID, matter.Document, matter.Author, matter.For = change.ID, change.Record.Name, change.Seat, r.Present(asked)
	return []recall.Matter{matter}
}

// collision returns the entry that made a change a conflict: itself, the revision that won, or the approval of that.
func collision(s space, change, winner index.Entry) index.Entry {
	approval, _ := s.First(s.Verdicts(promotion.Ratify, winner.ID))
	return slices.MaxFunc([]index.Entry{change, winner, approval}, func(a, b index.Entry) int {
		return int(a.Position - b.Position)
	})
}

// Revised returns the current revision of a document, if an entry made or approved it.
func Revised(r *index.Reader, e index.Entry) (revision recall.Revision, is bool) {
	s := space{r.Space}
	change, isChange := changeIn(s, e)
	if !isChange || r.Erased(change.Record.Content) {
		return revision, false
	}
	lineage := s.lineage(change.Record)
	revision = recall.Revision{Entry: change.ID, Name: change.Record.Name, Number: lineage.Head(), Author: change.Seat}
	return revision, lineage.Current().ID == change.ID
}
