package client

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/recall"
)

// copiesOf returns the ids of those among an item's Similar that recall shows as one hit with it.
func copiesOf(item recall.Item) (ids []string) {
	for _, other := range item.Similar {
		if recall.CopyText(other.Text) != recall.CopyText(item.Text) {
			continue
		}
		ids = append(ids, other.ID)
		for _, further := range other.Copies {
			ids = append(ids, further.ID)
		}
	}
	return ids
}

// noteCopies names the copies that outlast a correction, as a reader saw them and the item as one hit.
func (w *correcting) noteCopies() {
	const mostNamed = 5
	var names []string
	for _, id := range w.copies {
		hash, isHash := envelope.ParseHash(id) // any other id is an import's free text
		isSuccessor := w.answer.Replacement != nil && w.answer.Replacement.ID == id
		if isHash && !isSuccessor {
			names = append(names, hash.Short())
		}
	}
	if len(names) > mostNamed {
		names = slices.Replace(names, mostNamed, len(names), "more")
	}
	if w.answer.Effective && len(names) > 0 {
		w.note("Recall still serves the same words as %s. Correct each copy too.", strings.Join(names, ", "))
	}
}
