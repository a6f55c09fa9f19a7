package magpie

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/promotion/internal/rawjson"
	"github.com/saipost/saipost/promotion/standing"
)

// Kind says what an event records.
type Kind string

// The kinds of event.
const (
	Genesis                   Kind = "Genesis"
	ClaimAsserted             Kind = "ClaimAsserted"
	EvidenceRecorded          Kind = "EvidenceRecorded"
	ClaimStatusChanged        Kind = "ClaimStatusChanged"
	Note                      Kind = "Note"
	SegmentAnchored           Kind = "SegmentAnchored"
	ClaimAssertedV2           Kind = "ClaimAssertedV2"
	EvidenceRegistered        Kind = "EvidenceRegistered"
	JustificationEdgeRecorded Kind = "JustificationEdgeRecorded"
)

// Payload is what an event says. The fields that its kind lacks are empty.
type Payload struct {
	Kind Kind

	ClaimID, Statement, Status, Summary  string
	To, Reason, Text, Rationale          string
	Scope, ContentHash, Metadata         string
	EvidenceID, EvidenceKind             string
	EdgeID, EdgeKind, SourceID, TargetID string
	Anchor                               standing.Anchor
}

// AnchorFields names the members of an anchor, in the order that they are hashed.
var AnchorFields = []string{"bundle_kind", "witness_root", "witness_algorithm", "canonicalization_profile", "run_id"}

type layout struct {
	kind   Kind
	fields []string // in the order that they are hashed
}

// layouts is indexed by the tag that stands for a kind in an event's bytes.
var layouts = []layout{
	{Genesis, []string{"canonicalization_profile", "verifying_key"}},
	{ClaimAsserted, []string{"claim_id", "statement", "status"}},
	{EvidenceRecorded, []string{"claim_id", "summary"}},
	{ClaimStatusChanged, []string{"claim_id", "from", "to", "reason"}},
	{Note, []string{"text"}},
	{SegmentAnchored, AnchorFields},
	{ClaimAssertedV2, []string{"claim_id", "statement", "scope_ref", "actor_class", "content_hash", "metadata_json"}},
	{EvidenceRegistered, []string{"evidence_id", "evidence_kind", "summary", "scope_ref", "actor_class", "content_hash", "metadata_json"}},
	{JustificationEdgeRecorded, []string{"edge_id", "edge_kind", "source_id", "target_id", "scope_ref", "actor_class", "rationale", "metadata_json"}},
}

// These belong to the format, so they do not follow the lists of package standing.
var (
	statuses      = []string{"Open", "Conjectured", "Supported", "Settled", "Refuted"} // hashed as their index
	actorClasses  = []string{"HumanRoot", "AgentProposer", "AutomatedVerifier", "DeadboltAnchorer", "LensWitness", "SourceImporter"}
	edgeKinds     = []string{"supports", "derived_from", "contradicts", "supersedes", "invalidates", "ratifies"}
	evidenceKinds = []string{
		"DeterministicVerification", "HumanRatification", "DeadboltAnchor", "ExecutionEvidence",
		"BehavioralEvaluation", "ExternalSource", "ModelSelfReport", "LensReadout",
	}
)

func holdsStatus(field string) bool { return field == "status" || field == "from" || field == "to" }

// members is a payload as it was read, by the names in layouts.
type members map[string]string

func (m members) payload() Payload {
	p := Payload{
		Kind: Kind(m["kind"]), ClaimID: m["claim_id"], Statement: m["statement"], Status: m["status"], Summary: m["summary"],
		To: m["to"], Reason: m["reason"], Text: m["text"], Rationale: m["rationale"],
		Scope: m["scope_ref"], ContentHash: m["content_hash"], Metadata: m["metadata_json"],
		EvidenceID: m["evidence_id"], EvidenceKind: m["evidence_kind"],
		EdgeID: m["edge_id"], EdgeKind: m["edge_kind"], SourceID: m["source_id"], TargetID: m["target_id"],
	}
	if p.Kind == SegmentAnchored {
		p.Anchor = standing.Anchor{
			BundleKind: m["bundle_kind"], Root: m["witness_root"], Algorithm: m["witness_algorithm"],
			Profile: m["canonicalization_profile"], Run: m["run_id"],
		}
	}
	return p
}

// valid applies the rules that are judged only after the signature.
func (m members) valid() bool {
	switch Kind(m["kind"]) {
	case SegmentAnchored:
		return rawjson.IsDigest(m["witness_root"])
	case ClaimAssertedV2, EvidenceRegistered, JustificationEdgeRecorded:
		for name, value := range m {
			if !validTyped(name, value) {
				return false
			}
		}
	}
	return true
}

func validTyped(name, value string) bool {
	switch name {
	case "metadata_json":
		return true
	case "content_hash":
		return value == "" || rawjson.IsDigest(value)
	case "actor_class":
		return slices.Contains(actorClasses, value)
	case "evidence_kind":
		return slices.Contains(evidenceKinds, value)
	case "edge_kind":
		return slices.Contains(edgeKinds, value)
	}
	return value != ""
}

// Words is what the event says in prose.
func (p Payload) Words() string { return cmp.Or(p.Statement, p.Summary, p.Rationale, p.Reason, p.Text) }
