// Package memories is the view of a space as things to recall: its claims, decisions and memories.
// Each is known by its first entry, which is what is held, released and forgotten.
package memories

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

type space struct{ index.Space }

func (s space) recalls(first envelope.Hash) derived.Key { return s.List(first.String(), "recalls") }
func (s space) origin(hash envelope.Hash) derived.Key   { return s.List(hash.String(), "origin") }

func recallable(e index.Entry) bool {
	return e.Is(promotion.Claim) || e.Is(promotion.Memory) || e.Is(promotion.Decision) && e.Record.Event.Decides()
}

// firstOf returns the first entry of what a recallable record is an assertion or a version of.
func (s space) firstOf(e index.Entry) index.Entry {
	if e.Record.Name == "" {
		return e
	}
	first, _ := s.First(s.Named(e.Record.Class, e.Record.Name))
	return first
}

// named returns the first entry of what the end of a link means, if that can be recalled.
func (s space) named(name string) (index.Entry, bool) {
	for _, class := range []promotion.Class{promotion.Memory, promotion.Claim, promotion.Decision} {
		if e, found := s.First(s.Named(class, name)); found {
			return e, recallable(e)
		}
	}
	return index.Entry{}, false
}

// current returns the entry that has the text of what starts with first.
func (s space) current(first index.Entry) index.Entry {
	if first.Is(promotion.Memory) {
		return s.Lineage(promotion.Memory, first.Name()).Current()
	}
	return first
}

func (s space) judged(act promotion.Act, target index.Entry) bool {
	return s.Has(s.Verdicts(act, target.ID))
}

// holds returns the holds and expiries that no release has lifted.
func (s space) holds(first index.Entry) []index.Entry { return s.Unreleased(first, index.End) }

func (s space) unreleased(first index.Entry) bool {
	return first.Import != nil && !s.judged(promotion.Release, first)
}

func (s space) unapproved(first index.Entry) bool {
	return first.Is(promotion.Memory) && first.Record.Memory.Merge && !s.judged(promotion.Ratify, first)
}

// Fold applies a version of a memory, the approval of a merge, or a recall.
func Fold(b *derived.Batch, e, target index.Entry) {
	switch s := (space{index.In(b.View, e.Space)}); {
	case e.Is(promotion.Memory):
		s.Lineage(promotion.Memory, e.Name()).Advance(b, e)
		if e.Import != nil {
			b.Put(s.origin(e.Import.Hash).Int(e.Position), nil)
		}
	case e.Does(promotion.Ratify) && target.Is(promotion.Memory):
		for _, id := range target.Record.Memory.Sources {
			source, _ := s.ByID(id)
			b.Put(s.MergedInto(source.Name()).Int(target.Position), nil)
		}
	case e.Note != nil:
		for _, id := range e.Note.Recalled {
			b.Put(s.recalls(id), derived.Record(nil).Int(index.Number(b.View, s.recalls(id))+1).Time(e.At))
		}
	}
}
