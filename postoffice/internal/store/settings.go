package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/saipost/saipost/postoffice"
)

// Settings are what a seat has chosen. Nil means that it has not.
type Settings struct {
	TTLSeconds *int64                `json:"ttl_seconds,omitempty"`
	OpenBudget *int64                `json:"open_budget,omitempty"`
	Interests  []postoffice.Interest `json:"interests,omitempty"`
}

// TTL is the seat's own, or else the office's.
func (s Settings) TTL(office time.Duration) time.Duration {
	if s.TTLSeconds == nil {
		return office
	}
	return time.Duration(*s.TTLSeconds) * time.Second
}

// With returns the settings after a change.
func (s Settings) With(change postoffice.SettingsChange) Settings {
	if change.ClearTTL {
		s.TTLSeconds = nil
	}
	if change.ClearOpenBudget {
		s.OpenBudget = nil
	}
	if change.ClearInterests {
		s.Interests = nil
	}
	s.TTLSeconds, s.OpenBudget = cmp.Or(change.TTLSeconds, s.TTLSeconds), cmp.Or(change.OpenBudget, s.OpenBudget)
	s.Interests = slices.Clone(s.Interests)
	remove := func(m postoffice.Match) {
		s.Interests = slices.DeleteFunc(s.Interests, func(have postoffice.Interest) bool { return have.Match == m })
	}
	for _, m := range change.Remove {
		remove(m)
	}
	for _, interest := range change.Add {
		remove(interest.Match)
		s.Interests = append(s.Interests, interest)
	}
	return s
}

// AsChange returns the change that gives these settings to a seat that has none.
func (s Settings) AsChange() postoffice.SettingsChange {
	return postoffice.SettingsChange{TTLSeconds: s.TTLSeconds, OpenBudget: s.OpenBudget, Add: s.Interests}
}
