package postoffice

import "slices"

// Verdict is how much attention a message deserves. It is advice: it hides nothing and opens nothing.
type Verdict string

// The verdicts, from lowest to highest.
const (
	Ignore Verdict = "IGNORE"
	Defer  Verdict = "DEFER"
	OpenR2 Verdict = "OPEN_R2"
	OpenR3 Verdict = "OPEN_R3"
)

// Rank orders the verdicts from 0 up. It is -1 for anything else.
func (v Verdict) Rank() int { return slices.Index([]Verdict{Ignore, Defer, OpenR2, OpenR3}, v) }

// Field is a part of the header that an Interest can match.
type Field string

// The fields, in the order that they are tried.
const (
	ByTopic  Field = "topic"
	ByKind   Field = "kind"
	BySender Field = "sender"
)

// Match selects the mail whose header has exactly this value in a field.
type Match struct {
	Field Field  `json:"field"`
	Value string `json:"value"`
}

// Interest gives a verdict other than Defer to the mail that it matches.
type Interest struct {
	Match
	Verdict Verdict `json:"verdict"`
}

// Settings are a seat's own choices about its mail.
type Settings struct {
	Seat       string     `json:"seat"`
	TTLSeconds int64      `json:"ttl_seconds"` // the seat's own, or else the office's
	OpenBudget *int64     `json:"open_budget"` // opens a UTC day; nil means no limit
	Interests  []Interest `json:"interests"`
}

// SettingsChange is applied whole or not at all: first what it clears and removes, then the rest.
type SettingsChange struct {
	ClearTTL        bool    `json:"clear_ttl,omitempty"`
	ClearOpenBudget bool    `json:"clear_open_budget,omitempty"`
	ClearInterests  bool    `json:"clear_interests,omitempty"`
	Remove          []Match `json:"remove,omitempty"`

	TTLSeconds *int64     `json:"ttl_seconds,omitempty"`
	OpenBudget *int64     `json:"open_budget,omitempty"`
	Add        []Interest `json:"add,omitempty"` // each replaces any with the same Match
}
