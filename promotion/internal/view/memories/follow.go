package memories

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// earlierVersions of a memory still lead to it by their words.
	earlierVersions = 8
	// idMatch is above any match of words.
	idMatch = 4
)

// judgeOrFollow is judge for a search, which serves the successor of an item that was replaced.
// The words of a held item lead nowhere, as the hit would tell what they are about.
func (a *asking) judgeOrFollow(first index.Entry) (item recall.Item, served bool) {
	item, served = a.judge(first)
	if served && item.Version > 1 && a.asksForEarlierWords(first, item.Text) {
		item.InPlaceOf = item.ID
	}
	if served || item.Successor == "" || item.Denial == recall.Held || a.q.Denial != "" {
		return item, served
	}
	next, _ := a.s.named(item.Successor)
	if a.q.Before > 0 && a.s.current(next).Position >= a.q.Before {
		return item, false
	}
	successor, served := a.judge(next)
	successor.InPlaceOf = item.ID
	return successor, served
}

func (a *asking) asksForEarlierWords(first index.Entry, text string) bool {
	gone, kept := words.Gist(earlierWords(a.r, a.s.current(first), text)), words.Gist(text)
	for term := range words.Gist(a.q.Text) {
		if gone[term] && !kept[term] {
			return true
		}
	}
	return false
}

// earlierWords returns, once each, the words that a version of a memory has lost. An erased version has none, and
// any erasure has the search file built again.
func earlierWords(r *index.Reader, version index.Entry, text string) string {
	if !version.Is(promotion.Memory) || version.Record.Base == 0 {
		return ""
	}
	damage := r.Err // in an earlier version must not hide this one
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		seen[word] = true
	}
	var lost strings.Builder
	for n := max(1, version.Record.Base-earlierVersions+1); n <= version.Record.Base; n++ {
		earlier, _ := Text(r, r.Lineage(promotion.Memory, version.Name()).Revision(n))
		for word := range strings.FieldsSeq(earlier) {
			if !seen[word] {
				seen[word] = true
				lost.WriteString(" " + word)
			}
		}
	}
	r.Err = damage
	return lost.String()
}

// withTypedID puts the item first whose id the query is.
func (a *asking) withTypedID(candidates []candidate) []candidate {
	_, err := envelope.ParsePrefix(a.q.Text)
	if err != nil {
		return candidates
	}
	first, err := a.firstNamed(a.q.Text)
	if err != nil {
		return candidates
	}
	position := a.s.current(first).Position
	if a.q.Before > 0 && position >= a.q.Before {
		return candidates
	}
	return slices.Insert(candidates, 0, candidate{position: position, match: idMatch})
}
