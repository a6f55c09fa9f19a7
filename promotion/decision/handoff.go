package decision

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/standing"
)

// Detail is all that is known of one event at one epoch.
type Detail struct {
	ID    string        `json:"id"`
	Entry envelope.Hash `json:"entry"`
	Type  Type          `json:"type"`
	Epoch int64         `json:"epoch"` // its own
	State
	Said
	Shadow  *Shadow  `json:"shadow,omitempty"`
	Grounds *Grounds `json:"grounds,omitempty"`
	Mandate Mandate  `json:"mandate,omitempty"`
	// Claimed says that its status rests on an import or a fork, and not on a signature in this space.
	Claimed bool `json:"claimed"`
	// DisputedBy names the seats whose contradictions or disputes are open. With any, it is never Verified.
	DisputedBy []string `json:"disputed_by,omitempty"`
	// Lapsed says that no verification or ratification behind its status counts: each
	// is under a revoked key, or is a verification by its author's own party.
	Lapsed bool `json:"lapsed,omitempty"`
	// SelfRatified says that only its author's own party has ratified it.
	SelfRatified bool `json:"self_ratified,omitempty"`
	// SetAside says that a seat keeps it out of recall. Its status and its authority stay.
	SetAside standing.SetAside `json:"set_aside,omitempty"`
	// Withheld lists the evidence that held a credential, of which the ledger has only a redacted copy.
	Withheld []envelope.Hash `json:"withheld_evidence,omitempty"`
	// Repeat, in the answer to a write, says that its seat had entered this already.
	Repeat bool `json:"repeat,omitempty"`
	// Ties are those of the present, and are left out if an epoch is named.
	standing.Ties

	Moves       []Move `json:"moves"`
	Invalidated []Move `json:"invalidations"` // of its evidence, unless they are overturned
	Legal       []Type `json:"legal_moves"`
}

// Said is who wrote an event, and in what words.
type Said struct {
	Author    string          `json:"author"`
	At        time.Time       `json:"at"`       // when the office took it
	Imported  bool            `json:"imported"` // so that its author and its sources are only claimed
	Narrative *string         `json:"narrative"`
	Sources   []ClaimedSource `json:"claimed_evidence,omitempty"`
	Erased    bool            `json:"erased"`
	// KeyRevoked says that the key that signed it has since been revoked, so it may not be its author's.
	KeyRevoked bool `json:"key_revoked,omitempty"`
}

// Move is a marker or an invalidation, as it bears on another event.
type Move struct {
	ID    string          `json:"id"`
	Type  Type            `json:"type"`
	Epoch int64           `json:"epoch"`
	Refs  []envelope.Hash `json:"evidence_refs,omitempty"`
	By    string          `json:"by,omitempty"` // the decision that a supersession puts in its place
	// TakenBack says that a dispute was withdrawn, or rejected by an approver.
	TakenBack bool `json:"taken_back,omitempty"`
	Said
}

// Handoff is what a successor starts from.
type Handoff struct {
	Space         string        `json:"space"`
	Epoch         int64         `json:"epoch"` // -1 before the first event
	Authoritative Authoritative `json:"authoritative"`
	Details       []Detail      `json:"details"` // of each decision and foreclosure, oldest first
}

// Authoritative is Stratum's projection.
type Authoritative struct {
	Decisions  []Decided    `json:"recent_decisions"`
	Foreclosed []Foreclosed `json:"foreclosed_options"`
}

// Decided is one decision of a projection.
type Decided struct {
	ID        string   `json:"id"`
	Authority Tier     `json:"authority"`
	Status    Status   `json:"status"`
	Chain     []string `json:"revision_chain"`
	Narrative *string  `json:"narrative"`
}

// Foreclosed is one foreclosure of a projection.
type Foreclosed struct {
	ID        string  `json:"id"`
	Authority Tier    `json:"authority"`
	Status    Status  `json:"status"`
	Active    bool    `json:"active"`
	Narrative *string `json:"narrative"`
}

// Project lists decisions and foreclosures as Stratum does.
func Project(details []Detail) Authoritative {
	a := Authoritative{Decisions: []Decided{}, Foreclosed: []Foreclosed{}}
	for _, d := range details {
		if d.Type == Decision {
			a.Decisions = append(a.Decisions, Decided{d.ID, d.Authority, d.Status, d.Chain, d.Narrative})
		} else {
			a.Foreclosed = append(a.Foreclosed, Foreclosed{d.ID, d.Authority, d.Status, !d.Status.Overturned(), d.Narrative})
		}
	}
	return a
}

// Copy is one event as a fork takes it over.
type Copy struct {
	ID        string        `json:"id"`
	Entry     envelope.Hash `json:"entry"`
	Event     Event         `json:"event"`
	Narrative string        `json:"narrative,omitempty"`
	Shadow    *Shadow       `json:"shadow,omitempty"`
}

// UnderRevokedKey reports whether it was made or moved under a key that has since been revoked.
func (d Detail) UnderRevokedKey() bool {
	return d.KeyRevoked || slices.ContainsFunc(d.Moves, func(m Move) bool { return m.KeyRevoked })
}
