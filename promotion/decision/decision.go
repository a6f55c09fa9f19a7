// Package decision holds the rules by which decisions move, and what a successor
// is handed. It is a pure function of a History. spec/views.md defines the rules.
//
// Start with [Handoff], which is what a reader gets, and [Project], which makes one.
package decision

import "github.com/saipost/saipost/envelope"

// Type is what an event does.
type Type string

// The types. All from Verification on are markers, which act on an earlier event.
const (
	Decision      Type = "decision"
	Foreclosure   Type = "foreclosure"  // an option that was ruled out
	Invalidation  Type = "invalidation" // of a piece of evidence
	Verification  Type = "verification"
	Rejection     Type = "rejection"
	Dispute       Type = "dispute"
	Ratification  Type = "ratification"
	Supersession  Type = "supersession"
	Contradiction Type = "contradiction"
	Revocation    Type = "trust_root_revoked"
	Vote          Type = "revocation_vote" // a signature toward a Revocation, short of its quorum
)

// Status is where an event stands.
type Status string

// The statuses.
const (
	Asserted     Status = "asserted"
	Pending      Status = "pending_evidence"
	Validated    Status = "validated"
	Disputed     Status = "disputed"
	Rejected     Status = "rejected"
	Ratified     Status = "ratified"
	Superseded   Status = "superseded"
	Contradicted Status = "contradicted"
)

var statuses = []Status{Asserted, Pending, Validated, Disputed, Rejected, Ratified, Superseded, Contradicted}

// Overturned reports whether an event with this status no longer holds.
func (s Status) Overturned() bool { return s == Rejected || s == Superseded || s == Contradicted }

// Tier is how far an event may be relied on.
type Tier string

// The tiers.
const (
	Axiomatic   Tier = "authoritative_axiomatic" // someone declared it
	Verified    Tier = "authoritative_verified"  // something was checked
	Provisional Tier = "authoritative_provisional"
	Narrative   Tier = "narrative"
)

// Event is all that the rules read of one event. It holds no prose.
type Event struct {
	Type   Type            `json:"type"`
	Birth  Status          `json:"birth"`
	Target string          `json:"target,omitempty"` // the id of the event that it revises or acts on
	Refs   []envelope.Hash `json:"refs,omitempty"`   // the evidence that it cites
	Voids  envelope.Hash   `json:"voids,omitzero"`   // the evidence that an Invalidation is of
	Author string          `json:"author,omitempty"` // a seat of this office, so none for an import
	Bare   bool            `json:"bare,omitempty"`   // an Invalidation that no approver signed
}

// Decides reports whether e is a decision or a foreclosure.
func (e Event) Decides() bool { return e.Type == Decision || e.Type == Foreclosure }

// Marks reports whether e is a marker.
func (e Event) Marks() bool { return !e.Decides() && e.Type != Invalidation }

// Logged is an event at its epoch.
type Logged struct {
	Event
	ID    string
	Epoch int64
}

// History is the decision events of one space. Its lists are oldest first.
type History interface {
	Event(id string) (Logged, bool)
	Markers(target string) []Logged
	Invalidations(ref envelope.Hash) []Logged
}

// Shadow is the alternatives that were considered. No rule reads it.
type Shadow struct {
	Trace        string   `json:"trace,omitempty"`
	Alternatives []string `json:"alternatives,omitempty"`
	Certainty    *float64 `json:"certainty,omitempty"` // from 0 to 1
	Live         bool     `json:"live,omitempty"`      // noted while deliberating, and not rebuilt afterwards
}
