// Package recall holds what a search of the ledger is asked and what it answers, and
// the rules for denying and ranking. It does no I/O. spec/views.md defines the rules.
//
// Start with [Query] and [Result].
package recall

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/standing"
)

// Kind is the sort of thing that is recalled.
type Kind string

// The kinds.
const (
	Claim       Kind = "claim"
	Decision    Kind = "decision"
	Foreclosure Kind = "foreclosure"
	Memory      Kind = "memory"
)

// The classes of memory. One keeps its class for life.
const (
	Episodic = "episodic" // something that happened
	Semantic = "semantic" // something that is so
)

// Evidence is how much is known of what bears an item out.
type Evidence string

// The states.
const (
	None        Evidence = "none"
	Invalidated Evidence = "invalidated"
	Cited       Evidence = "cited"
	Available   Evidence = "available"
	Checked     Evidence = "checked"
)

// EvidenceStates lists the states, weakest first.
func EvidenceStates() []Evidence { return []Evidence{None, Invalidated, Cited, Available, Checked} }

// Level is how far a seat vouches for an item.
type Level string

// Levels lists the levels, lowest first.
func Levels() []Level { return []Level{"low", "medium", "high"} }

// Attestation is one seat's signed word for an item's current text.
type Attestation struct {
	Seat  string `json:"seat"`
	Level Level  `json:"level"`
}

// Denial is why an item is not served.
type Denial string

// The denials. An item has the first that applies.
const (
	Erased           Denial = "erased"
	Forgotten        Denial = "forgotten"
	Rejected         Denial = "rejected"
	Held             Denial = "held"
	Expired          Denial = "expired"
	KeyRevoked       Denial = "key_revoked"
	Unapproved       Denial = "merge_unapproved"
	Unreleased       Denial = "imported_unreleased"
	Superseded       Denial = "superseded"
	Decayed          Denial = "decayed"
	Unattested       Denial = "attestation_required"
	AttestedTooLow   Denial = "attestation_trust_level"
	AttestedByOthers Denial = "attestation_issuer"

	// These two deny a whole query.
	NoUncertainty Denial = "uncertainty_signal_required"
	TooCertain    Denial = "uncertainty_below_threshold"
)

// Item is one thing that can be recalled, with all that qualifies it.
type Item struct {
	ID       string        `json:"id"`
	Text     string        `json:"text"`
	Kind     Kind          `json:"kind"`
	Class    string        `json:"class,omitempty"` // of a memory, or a claim's kind
	Author   string        `json:"author"`
	At       time.Time     `json:"at"`
	First    envelope.Hash `json:"first_entry"` // what is held, released and forgotten
	Entry    envelope.Hash `json:"entry"`       // of its current text
	Position int64         `json:"position"`
	Version  int64         `json:"version"`
	Imported bool          `json:"imported"`
	// Origin is where an imported memory came from, and the ids that it had there.
	Origin *Origin `json:"origin,omitempty"`
	// Related lists what a memory was linked to with relates.
	Related []string `json:"related,omitempty"`
	// KeyRevoked says that a decision was made or moved under a key that has since been revoked.
	KeyRevoked bool `json:"key_revoked,omitempty"`
	// Withheld lists the evidence that held a credential, of which the ledger has only a redacted copy.
	Withheld []envelope.Hash `json:"withheld_evidence,omitempty"`
	// Repeat, in the answer to a write, says that its seat had entered this already.
	Repeat bool `json:"repeat,omitempty"`
	// InPlaceOf, in a hit, is the replaced item that the query found. It is ID if that was an earlier version.
	InPlaceOf string `json:"in_place_of,omitempty"`

	Evidence       Evidence         `json:"evidence"`
	Status         string           `json:"status,omitempty"`       // a claim's standing by the default policy, or a decision's status
	Mandate        decision.Mandate `json:"mandate,omitempty"`      // of a decision that cites a source
	Alternatives   []string         `json:"alternatives,omitempty"` // that a decision dropped
	UnderReview    bool             `json:"under_review,omitempty"`
	Lapsed         bool             `json:"lapsed,omitempty"`      // no signature behind a decision's status counts
	DisputedBy     []string         `json:"disputed_by,omitempty"` // the seats whose contradictions or disputes are open
	ContradictedBy []string         `json:"contradicted_by"`
	SupersededBy   []string         `json:"superseded_by"`
	Supersedes     []string         `json:"supersedes"`
	Sources        []string         `json:"sources"` // what it was consolidated or merged from
	Attestations   []Attestation    `json:"attestations"`
	standing.Ties

	Reinforcement float64   `json:"reinforcement"`
	Conflict      float64   `json:"conflict"`
	Recalls       int64     `json:"recalls"`
	Fresh         time.Time `json:"fresh_at"` // when it was last written, or recalled on the record
	ExpiresAt     time.Time `json:"expires_at,omitzero"`

	Denial Denial    `json:"denial,omitempty"` // it then has its text only by an override, or as a merge to approve
	Score  float64   `json:"score"`
	Via    string    `json:"via,omitempty"`    // the hit that it is one hop from
	Vector []float32 `json:"vector,omitempty"` // only if the query asks
	// Nearness is set if the query has a Meaning, and the item a vector of its model.
	Nearness *Nearness `json:"meaning,omitempty"`

	// Copies are the other matches with the text of a hit, newest first.
	Copies []Copy `json:"copies,omitempty"`
	// Similar, in the answer to remembering, is up to three memories that say nearly the same. The Score of each
	// is the share of words that the two have in common.
	Similar []Item `json:"similar,omitempty"`
}

// Err refuses an item that is denied.
func (item Item) Err() error {
	if item.Denial == "" {
		return nil
	}
	denied := refusal.RecallDenied.New("the %s %s is denied as %s", item.Kind, item.First.Short(), item.Denial)
	successor, ours := envelope.ParseHash(item.Successor)
	if ours {
		denied.Message += ", and " + successor.Short() + " has taken its place"
	}
	return denied
}

// Result is the answer to a Query.
type Result struct {
	Space      string         `json:"space"`
	Items      []Item         `json:"items"`
	Considered int            `json:"considered"` // candidates that were judged, and passed the filters
	Denied     map[Denial]int `json:"denied"`     // with an override, what would have been
	Gate       Denial         `json:"gate,omitempty"`
	// Partial says that there were more candidates than the budget.
	Partial bool `json:"partial"`
	// More says that the limit cut the list. The next page has an Offset that is higher by the number of Items.
	More bool `json:"more"`
	// Next is the Before of the next page, for a query with no text or vector that has one.
	Next    int64           `json:"next,omitempty"`
	Damaged []envelope.Hash `json:"damaged,omitempty"` // entries whose content could not be read
	// Compared is how many vectors the query's Meaning was compared with.
	Compared int `json:"compared,omitempty"`
	// WordsOnly says why a client that has an embeddings endpoint searched by words alone.
	WordsOnly *refusal.Error `json:"words_only,omitempty"`
}
