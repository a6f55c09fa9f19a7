package memories

import (
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

// RecordedRecalls returns the newest notes that recalled what a typed id stands for, before a position or with 0 of
// all. Each names that item alone, where the note in the log may name hundreds.
func RecordedRecalls(r *index.Reader, typed string, before int64, most int) (notes []index.Entry, _ error) {
	m := readerOf(r)
	first, err := m.firstNamed(typed)
	if err != nil {
		return nil, err
	}
	for negated := range index.Positions(r.View, r.RecordedRecalls(first.ID), 1-cmp.Or(before, index.End)) {
		if len(notes) == most {
			break
		}
		e := r.At(-negated)
		e.Note = &promotion.Note{Recalled: []envelope.Hash{first.ID}}
		notes = append(notes, e)
	}
	return notes, nil
}
