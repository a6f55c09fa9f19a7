package ledger

import (
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/recall"
)

// ImportedMemories lists what imports of memories have brought to a space, from a position, without the texts.
func (l *Ledger) ImportedMemories(space string, from, limit int64) (Listing[recall.Imported], error) {
	imports := func(r *index.Reader) (derived.Key, error) { return r.ImportedMemories(), nil }
	return listing(l, space, imports, from, limit, func(r *reader, e index.Entry) recall.Imported {
		defer r.metDamage() // which must not stop an import
		return memories.DescribeImported(&r.Reader, e)
	})
}

// Recalls is a page of the recalls that were recorded for one item, newest first.
type Recalls struct {
	Items []Item `json:"items"`          // notes, each cut down to that item
	Next  int64  `json:"next,omitempty"` // the position that the next page is before, if there is one
}

// RecordedRecalls lists who recalled a memory, a claim or a decision on the record, before a position or with 0 at all.
func (l *Ledger) RecordedRecalls(space, typed string, before, limit int64) (Recalls, error) {
	limit = cmp.Or(limit, defaultLimit)
	if limit < 0 || limit > recall.MaxLimit || before < 0 {
		return Recalls{}, refusal.BadBudget.New("a limit is from 1 to %d, and a position is not negative", recall.MaxLimit)
	}
	return read(l, space, func(r *reader) (Recalls, error) {
		page := Recalls{Items: []Item{}}
		notes, err := memories.RecordedRecalls(&r.Reader, typed, before, int(limit)+1)
		if len(notes) > int(limit) {
			notes = notes[:limit]
			page.Next = notes[limit-1].Position
		}
		for _, note := range notes {
			page.Items = append(page.Items, r.item(note))
		}
		return page, err
	})
}

// TypeOf returns the type of an entry, or nothing if the space lacks it. It reads no content.
func (l *Ledger) TypeOf(space string, id envelope.Hash) (string, error) {
	return read(l, space, func(r *reader) (string, error) {
		e, found := r.ByID(id)
		if !found {
			return "", nil
		}
		return e.Type(), nil
	})
}
