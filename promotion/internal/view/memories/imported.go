package memories

import (
	"slices"

	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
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

// describeOrigin adds where a memory was imported from, and the links that an export carries for it.
func (m reader) describeOrigin(item *recall.Item, first index.Entry) {
	if first.Import != nil {
		before := m.r.Err
		prose, _ := m.r.Prose(first)
		item.Origin = prose.Origin
		if item.Entry != first.ID { // damage to an old version hides no later one
			m.r.Err = before
		}
	}
	for _, link := range m.links(m.s.OutOf(item.ID), standing.Relates, standing.DerivedFrom) {
		switch target := link.Link.Target; {
		case link.Link.Relation == standing.DerivedFrom && link.Import != nil:
			item.Sources = append(item.Sources, target)
		case link.Link.Relation == standing.Relates && !slices.Contains(item.Related, target):
			item.Related = append(item.Related, target)
		}
	}
}
