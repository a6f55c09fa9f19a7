package postoffice

import (
	"slices"

	"github.com/saipost/saipost/envelope"
)

// Tier says how early a notice or a wait lists a message. Within a tier, the oldest comes first.
type Tier int

// The tiers, from the last to be listed. Urgent mail is above warnings, as only that has a rate of its own.
const (
	OrdinaryTier Tier = iota
	WarningTier
	UrgentTier
)

// Tier is what the item's header asks for, unless its verdict is Ignore.
func (item Item) Tier() Tier {
	switch {
	case item.Verdict == Ignore:
		return OrdinaryTier
	case item.Urgent:
		return UrgentTier
	case item.Kind == envelope.Warning:
		return WarningTier
	}
	return OrdinaryTier
}

// SortByTier puts urgent mail first and warnings next, and otherwise keeps the order.
func SortByTier(items []Item) {
	slices.SortStableFunc(items, func(a, b Item) int { return int(b.Tier() - a.Tier()) })
}
