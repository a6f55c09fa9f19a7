// Package standing says how far a claim may be trusted, under a policy.
// It is a pure function of a History, and is never stored.
// spec/standing.md defines each policy; a released one never changes.
//
// Start with [Resolve], and [Explain] for the reasons.
package standing

import "github.com/saipost/saipost/envelope"

// Status is how far a claim stands.
type Status string

// The statuses. No policy yields Open; an imported history can state it.
const (
	Open        Status = "Open"
	Conjectured Status = "Conjectured"
	Supported   Status = "Supported"
	Settled     Status = "Settled"
	Refuted     Status = "Refuted"
)

// Domain is the sort of thing that a claim is about.
type Domain string

// The domains.
const (
	Occurrence             Domain = "Occurrence/Inclusion"
	ExactMachineCheckable  Domain = "ExactMachineCheckable"
	OperationalObservation Domain = "OperationalObservation"
	Interpretation         Domain = "Interpretation"
	ExternalReport         Domain = "ExternalReport"
	ModelIntrospection     Domain = "ModelIntrospection"
	HumanJudgment          Domain = "HumanJudgment"
)

// Domains lists every domain.
func Domains() []Domain {
	return []Domain{Occurrence, ExactMachineCheckable, OperationalObservation, Interpretation, ExternalReport, ModelIntrospection, HumanJudgment}
}

// EvidenceKind is the sort of thing that a piece of evidence is.
type EvidenceKind string

// The kinds of evidence.
const (
	DeterministicVerification EvidenceKind = "DeterministicVerification"
	DeadboltAnchor            EvidenceKind = "DeadboltAnchor"
	HumanRatification         EvidenceKind = "HumanRatification"
	ExecutionEvidence         EvidenceKind = "ExecutionEvidence"
	BehavioralEvaluation      EvidenceKind = "BehavioralEvaluation"
	ExternalSource            EvidenceKind = "ExternalSource"
	ModelSelfReport           EvidenceKind = "ModelSelfReport"
	LensReadout               EvidenceKind = "LensReadout"
)

// EvidenceKinds lists every kind of evidence.
func EvidenceKinds() []EvidenceKind {
	return []EvidenceKind{DeterministicVerification, DeadboltAnchor, HumanRatification, ExecutionEvidence, BehavioralEvaluation, ExternalSource, ModelSelfReport, LensReadout}
}

// Relation is what an edge says of its target.
type Relation string

// The relations. Ratifies comes only from an imported history, and no policy acts on it.
const (
	Supports    Relation = "supports"
	Contradicts Relation = "contradicts"
	DerivedFrom Relation = "derived_from"
	Supersedes  Relation = "supersedes"
	Invalidates Relation = "invalidates"
	Relates     Relation = "relates"
	Ratifies    Relation = "ratifies"
)

// Weighs reports whether an edge of this relation can count for or against its target.
func (r Relation) Weighs() bool { return r == Supports || r == Contradicts || r == Supersedes }

// History is one space of a ledger, up to one checkpoint. Claims, evidence and
// edges each have ids of their own, and the first record of an id wins.
type History interface {
	// Claim reports false for an id that was never asserted.
	Claim(id string) (Claim, bool)
	Evidence(id string) (Evidence, bool)
	Edge(id string) (Edge, bool)
	// EdgesInto returns every edge with this target, in any order.
	EdgesInto(id string) []Edge
	// Invalidations returns the edges that invalidate this evidence, or the same bytes under another id.
	Invalidations(evidence Evidence) []Edge

	// Anchored reports whether the history has exactly this anchor.
	Anchored(anchor Anchor) bool
	// Anchors returns the distinct anchors of one bundle kind, in any order.
	Anchors(bundleKind string) []Anchor

	// Artifact and Bundle are the content closure. A key proves nothing: the bytes may be any.
	Artifact(digest string) ([]byte, bool)
	Bundle(anchor Anchor) ([]byte, bool)

	// Seat is what the operator's signed statements say of a seat. The operator's own name is empty.
	Seat(name string) Seat
}

// Seat is a signer, as the operator has enrolled it.
type Seat struct {
	Keys     []envelope.Hash // the ids of all its signing keys
	Approver bool
	Group    string // its origin group, if it has one
}

// Act is one signed entry.
type Act struct {
	Entry      envelope.Hash
	Position   int64 // in the log
	Seat       string
	Withdrawn  bool // by the seat that signed it
	KeyRevoked bool // since, so it may be forged. A key that was only rotated is not revoked
}

// Assertion is one seat's entry of a claim.
type Assertion struct {
	Act
	Sender string // who sealed it, if it was promoted from mail
}

// Claim is a statement that was asserted.
type Claim struct {
	ID string
	// Typed is false for a claim that has only an untyped assertion, and so none of the four fields below.
	Typed       bool
	Statement   string
	Scope       string
	ContentHash string // hex, or empty
	Metadata    string // meant to be a JSON object with claim_domain; may be anything

	UntypedStatement *string // of an untyped assertion that came before the typed one
	Raw              Status  // as first asserted, then as last changed
	StatusChanged    bool
	Hypothesis       bool // its record is of kind H

	Assertions    []Assertion // oldest first
	Ratifications []Act
}

// Evidence is a record that stands for some bytes.
type Evidence struct {
	ID          string
	Kind        EvidenceKind
	Scope       string
	ContentHash string // hex, or empty
	Metadata    string // may be anything
}

// Edge is a link. Its ends need not exist.
type Edge struct {
	ID       string
	Relation Relation
	Source   string
	Target   string
	Scope    string

	Act
	// BroughtBy is the seat that the source came from: the claim's sender if its record cites the source, else Act.Seat.
	BroughtBy string
	// SourceState is set if the source of a contradiction is a decision or a memory.
	SourceState Currentness
	// Checks each vouch that the source's exact bytes bear on the target as the edge says.
	Checks        []Act
	Ratifications []Act
}

// Anchor commits a history to a bundle of bytes that is kept elsewhere.
type Anchor struct {
	BundleKind string `json:"bundle_kind"`
	Root       string `json:"witness_root"`
	Algorithm  string `json:"witness_algorithm"`
	Profile    string `json:"canonicalization_profile"`
	Run        string `json:"run_id"`
}
