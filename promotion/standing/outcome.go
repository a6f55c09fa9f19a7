package standing

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
)

// Outcome is what a policy concludes about one claim. Receipts sign its JSON,
// so it holds only ids, seat names and codes, every list is sorted and present,
// and the encoding under a released policy never changes.
type Outcome struct {
	Policy      Policy      `json:"policy"`
	Claim       string      `json:"claim"`
	Standing    *Status     `json:"standing"`   // nil without a typed assertion
	Raw         *Status     `json:"raw_status"` // reported, never used; nil if never asserted
	Currentness Currentness `json:"currentness"`
	Domain      Domain      `json:"domain,omitempty"`
	Blockers    []Reason    `json:"blockers"`

	Edges          []EdgeOutcome `json:"edges"`
	Ratifications  []ActOutcome  `json:"ratifications"`         // of the claim, from v5 on
	Contradictions []string      `json:"open_contradictions"`   // edge ids, from v5 on
	DisputedBy     []string      `json:"disputed_by,omitempty"` // the seats behind those, in v6

	Audit     *Audit   `json:"audit,omitempty"`     // in v3
	Inherited *Outcome `json:"inherited,omitempty"` // v2's in v3, and v3's in v4
}

// Currentness is whether a claim still applies. It never changes the standing.
type Currentness string

// The answers. v0 to v4 give only Unknown.
const (
	Unknown    Currentness = "unknown"
	Current    Currentness = "current"
	Withdrawn  Currentness = "withdrawn"
	Superseded Currentness = "superseded"
)

// EdgeOutcome is how a policy judged one edge into the claim.
type EdgeOutcome struct {
	ID       string       `json:"id"`
	Relation Relation     `json:"relation"`
	Source   string       `json:"source"`
	Kind     EvidenceKind `json:"evidence_kind,omitempty"`
	Ceiling  *Status      `json:"ceiling"` // the most that a candidate could give, or from v5 on Refuted if it could refute
	// Counts means that the edge does what its relation says: it supports, stands against or supersedes.
	Counts  bool     `json:"counts"`
	Rule    Rule     `json:"rule,omitempty"` // the rule under which it counts
	Reasons []Reason `json:"reasons"`
	// Unmet is why a rule that fits the edge did not pass. It is never a blocker.
	Unmet  Reason `json:"unmet,omitempty"`
	Origin string `json:"origin_group,omitempty"`

	Checks        []ActOutcome `json:"checks"`
	Invalidations []ActOutcome `json:"invalidations"`
}

// ActOutcome is how a policy judged one check, ratification or invalidation.
type ActOutcome struct {
	ID     string `json:"id"`
	Seat   string `json:"seat"`
	Counts bool   `json:"counts"`
	Reason Reason `json:"reason,omitempty"` // why not
}

// Audit is v3's account of the origin bindings in a history. Receipts fix its name; it has nothing to do with mail.
type Audit struct {
	Complete bool `json:"complete"` // the bytes of every binding were there
	// Closure is a digest of what was asked of the content closure, and what it answered.
	Closure envelope.Hash `json:"closure"`
	// Bindings are those that name the claim, and those that cannot be read and so might.
	Bindings []BindingOutcome `json:"bindings"`
}

// BindingOutcome is how v3 judged one anchored binding. Its edge and
// group are empty if its bytes are missing or cannot be read.
type BindingOutcome struct {
	Anchor     Anchor              `json:"anchor"`
	Edge       string              `json:"edge"`
	Group      string              `json:"origin_group"`
	Provenance []ProvenanceOutcome `json:"provenance"`
	Admitted   bool                `json:"admitted"`
	Reason     Reason              `json:"reason,omitempty"` // why not
}

// ProvenanceOutcome is how v3 judged a bundle that a binding cites.
type ProvenanceOutcome struct {
	Anchor Anchor `json:"anchor"`
	Counts bool   `json:"counts"`
	Reason Reason `json:"reason,omitempty"` // why not
}

// Rule is a stable code for the way in which an edge counts.
type Rule string

const (
	byOccurrence    Rule = "anchored_occurrence"
	byWitness       Rule = "digest_witness"
	byOrigin        Rule = "admitted_origin"
	byOwnBytes      Rule = "claim_own_bytes"
	byCheck         Rule = "independent_check"
	byContradiction Rule = "open_contradiction"
	byRefutation    Rule = "checked_contradiction"
	bySupersession  Rule = "supersession"
)

func (o Outcome) stands(status Status) bool { return o.Standing != nil && *o.Standing == status }

func (o Outcome) blockedBy(reason Reason) bool { return slices.Contains(o.Blockers, reason) }

func (o *Outcome) block(reasons ...Reason) { o.Blockers = setOf(append(o.Blockers, reasons...)...) }

func outcomeOf(edge Edge) EdgeOutcome {
	return EdgeOutcome{
		ID: edge.ID, Relation: edge.Relation, Source: edge.Source,
		Reasons: []Reason{}, Checks: []ActOutcome{}, Invalidations: []ActOutcome{},
	}
}

func (e *EdgeOutcome) count(rule Rule) { e.Counts, e.Rule, e.Reasons = true, rule, []Reason{} }

func (e *EdgeOutcome) note(reasons ...Reason) { e.Reasons = setOf(append(e.Reasons, reasons...)...) }

// setOf sorts, drops repeats and never returns nil.
func setOf[T ~string](values ...T) []T {
	set := append([]T{}, values...)
	slices.Sort(set)
	return slices.Compact(set)
}

// SetAside is why a seat keeps a claim or a decision out of recall. No policy reads it. Empty means that none does.
type SetAside string

// The reasons, in recall's words.
const (
	Held    SetAside = "held"
	Expired SetAside = "expired"
)

// Mark is how it is shown beside a standing.
func (s SetAside) Mark() string { return strings.ToUpper(string(s)) }
