package decisions

import (
	"slices"

	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/standing"
)

// A fork copies events, and neither links nor signatures. So what those say of a copy is read from its original.

// originalOf returns the entry that a fork copied as e, if e is a copy.
func (h history) originalOf(e index.Entry) (index.Entry, bool) {
	original, found := h.Original(e.Entry)
	return original, found && original.Position < e.Position
}

// signedAs returns the entry that an event's author signed, however often it was forked since.
func (h history) signedAs(event decision.Logged) index.Entry {
	e := h.entryOf(event)
	for {
		original, isCopy := h.originalOf(e)
		if !isCopy {
			return e
		}
		e = original
	}
}

func (h history) revoked(event decision.Logged) bool { return h.Revoked(h.signedAs(event)) }

// openLinks returns the links that stand against a decision, and those that its original had when it was copied.
func (h history) openLinks(event decision.Logged, markers []decision.Logged, epoch int64) []standing.Edge {
	e, end := h.entryOf(event), h.endOf(epoch)
	open := h.OpenContradictions(e, event.Author, end)
	// A contradiction is copied as a move, which can be answered in the fork as its link cannot.
	copiedAsMove := func(link standing.Edge) bool {
		return slices.ContainsFunc(markers, func(m decision.Logged) bool {
			check := h.signedAs(m).Verdict
			return m.Type == decision.Contradiction && check != nil && check.Target == link.Entry
		})
	}
	for {
		original, isCopy := h.originalOf(e)
		if !isCopy {
			return open
		}
		for _, link := range h.In(original.Space).OpenContradictions(original, event.Author, end) {
			if link.Position < e.Position && !copiedAsMove(link) {
				open = append(open, link)
			}
		}
		e = original
	}
}
