package index

import (
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// Unreleased returns the holds, and then the expiries, that stood on an item before a position.
// first is the item's first entry.
func (s Space) Unreleased(first Entry, before int64) (acts []Entry) {
	var released int64
	for position := range Positions(s.View, s.Verdicts(promotion.Release, first.ID), 0) {
		if position < before {
			released = position
		}
	}
	for _, act := range []promotion.Act{promotion.Hold, promotion.Expire} {
		for position := range Positions(s.View, s.Verdicts(act, first.ID), released) {
			if position < before {
				acts = append(acts, s.At(position))
			}
		}
	}
	return acts
}

// SetAside says whether an item was held or expired before a position, and not released.
func (s Space) SetAside(first Entry, before int64) standing.SetAside {
	acts := s.Unreleased(first, before)
	switch {
	case len(acts) == 0:
		return ""
	case acts[0].Does(promotion.Hold):
		return standing.Held
	}
	return standing.Expired
}
