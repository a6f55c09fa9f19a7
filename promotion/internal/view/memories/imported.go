package memories

import (
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
)

// DescribeImported is for the first entry of an imported memory.
func DescribeImported(r *index.Reader, first index.Entry) recall.Imported {
	m := recall.Imported{First: first.ID, Mark: first.Import.Hash, Denial: readerOf(r).denial(first)}
	prose, held := r.Prose(first)
	if held {
		m.Words = recall.WordsOf(prose.Text)
	}
	if prose.Origin != nil {
		m.Origin = *prose.Origin
	}
	return m
}
