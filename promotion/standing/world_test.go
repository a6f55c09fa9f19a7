package standing

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

// world is a History in memory. It lists things in Go's random map order.
type world struct {
	claims    map[string]*Claim
	evidence  map[string]*Evidence
	edges     map[string]*Edge
	anchors   map[Anchor]bool
	artifacts map[string]string
	bundles   map[Anchor]string
	seats     map[string]Seat
	position  int64
}

func emptyWorld() *world {
	return &world{
		claims: map[string]*Claim{}, evidence: map[string]*Evidence{}, edges: map[string]*Edge{},
		anchors: map[Anchor]bool{}, artifacts: map[string]string{}, bundles: map[Anchor]string{}, seats: map[string]Seat{},
	}
}

func lookUp[T Claim | Evidence | Edge](records map[string]*T, id string) (record T, found bool) {
	if records[id] == nil {
		return record, false
	}
	return *records[id], true
}

func (w *world) Claim(id string) (Claim, bool)       { return lookUp(w.claims, id) }
func (w *world) Evidence(id string) (Evidence, bool) { return lookUp(w.evidence, id) }
func (w *world) Edge(id string) (Edge, bool)         { return lookUp(w.edges, id) }
func (w *world) Anchored(anchor Anchor) bool         { return w.anchors[anchor] }
func (w *world) Seat(name string) Seat               { return w.seats[name] }

func (w *world) EdgesInto(id string) (edges []Edge) {
	for _, edge := range w.edges {
		if edge.Target == id {
			edges = append(edges, *edge)
		}
	}
	return edges
}

func (w *world) Invalidations(evidence Evidence) (edges []Edge) {
	for id, other := range w.evidence {
		if id == evidence.ID || (other.ContentHash != "" && other.ContentHash == evidence.ContentHash) {
			edges = append(edges, w.EdgesInto(id)...)
		}
	}
	return slices.DeleteFunc(edges, func(edge Edge) bool { return edge.Relation != Invalidates })
}

func (w *world) Anchors(kind string) []Anchor {
	return slices.DeleteFunc(slices.Collect(maps.Keys(w.anchors)), func(a Anchor) bool { return a.BundleKind != kind })
}

func (w *world) Artifact(digest string) ([]byte, bool) {
	text, found := w.artifacts[digest]
	return []byte(text), found
}

func (w *world) Bundle(anchor Anchor) ([]byte, bool) {
	text, found := w.bundles[anchor]
	return []byte(text), found
}

// about makes a world in which ann promoted the claim "c" that sam sent.
func about(domain Domain, statement string) *world {
	w := emptyWorld()
	for name, group := range map[string]string{"ann": "home", "kin": "home", "sam": "", "bob": "", "cat": "", "dan": "", "boss": "", "east1": "east", "east2": "east", "west": "west"} {
		w.seats[name] = Seat{Keys: []envelope.Hash{envelope.HashOf([]byte(name))}, Group: group, Approver: name == "boss"}
	}
	w.assert("c", domain, statement, "ann").Assertions[0].Sender = "sam"
	return w
}

func (w *world) alias(name, of, group string) {
	w.seats[name] = Seat{Keys: append([]envelope.Hash{envelope.HashOf([]byte(name))}, w.seats[of].Keys...), Group: group}
}

func (w *world) act(seat string) Act {
	w.position++
	return Act{Entry: envelope.HashOf(fmt.Append(nil, w.position)), Position: w.position, Seat: seat}
}

func (w *world) assert(id string, domain Domain, statement, seat string) *Claim {
	w.claims[id] = &Claim{
		ID: id, Typed: true, Statement: statement, Scope: "s", ContentHash: digestOf([]byte(statement)),
		Metadata: MetadataOf(domain, statement), Raw: Conjectured, Assertions: []Assertion{{Act: w.act(seat)}},
	}
	return w.claims[id]
}

func (w *world) link(source string, relation Relation, target, seat string, checkers ...string) *Edge {
	edge := &Edge{ID: fmt.Sprint("e", len(w.edges)+1), Relation: relation, Source: source, Target: target, Scope: "s", Act: w.act(seat), BroughtBy: seat}
	for _, checker := range checkers {
		edge.Checks = append(edge.Checks, w.act(checker))
	}
	w.edges[edge.ID] = edge
	return edge
}

// offer records some bytes as evidence, and links them to "c".
func (w *world) offer(kind EvidenceKind, bytes string, relation Relation, seat string, checkers ...string) *Edge {
	id := fmt.Sprint("v", len(w.evidence)+1)
	w.evidence[id] = &Evidence{ID: id, Kind: kind, Scope: "s", ContentHash: digestOf([]byte(bytes)), Metadata: bytes}
	return w.link(id, relation, "c", seat, checkers...)
}

func (w *world) ratify(seat string) *Act {
	claim := w.claims["c"]
	claim.Ratifications = append(claim.Ratifications, w.act(seat))
	return &claim.Ratifications[len(claim.Ratifications)-1]
}

func encode(t *testing.T, o Outcome) string {
	t.Helper()
	data, err := json.Marshal(o)
	testrig.Must(t, err)
	return string(data)
}

// expect resolves "c", demands a standing and that the outcome shows each reason somewhere, and audits the result.
func (w *world) expect(t *testing.T, policy Policy, want Status, shown ...Reason) Outcome {
	t.Helper()
	o := Resolve(w, policy, "c")
	encoded := encode(t, o)
	if !o.stands(want) {
		t.Fatalf("want %s, got %s", want, encoded)
	}
	for _, reason := range shown {
		if reason != "" && !strings.Contains(encoded, `"`+string(reason)+`"`) {
			t.Fatalf("want %s in %s", reason, encoded)
		}
	}
	audit(t, w, o)
	return o
}

// audit demands what holds of every outcome.
func audit(t *testing.T, w *world, o Outcome) {
	t.Helper()
	encoded := encode(t, o)
	for range 5 {
		testrig.Equal(t, "the outcome in another order", encode(t, Resolve(w, o.Policy, o.Claim)), encoded)
	}
	if strings.Contains(strings.NewReplacer(`"standing":null`, "", `"raw_status":null`, "", `"ceiling":null`, "").Replace(encoded), ":null") {
		t.Fatalf("a list is null in %s", encoded)
	}
	x := Explain(testrig.Decode[Outcome](t, []byte(encoded)))
	prose := strings.Join(slices.Concat([]string{x.Summary}, x.Edges, x.Next), "\n")
	if len(x.Edges) < len(w.EdgesInto(o.Claim)) || (len(x.Next) == 0) != o.stands(Settled) ||
		strings.Contains(prose, "because .") || strings.Contains(prose, "  ") || strings.Contains(prose, "sha256:") {
		t.Fatalf("the explanation has a gap:\n%s", prose)
	}
}

var (
	abc         = digestOf([]byte("abc"))
	digestClaim = "sha256_bytes_equals_v0:" + abc
	inlineClaim = "magpie-machine-predicate-inline-bytes-v0:sha256_claim_inline_bytes_equals_v0:" + abc + ":"
	event       = Anchor{"build", abc, "sha256", "raw", "run:7"}
	eventClaim  = "segment_anchored_v1:build:" + abc + ":sha256:raw:run:7"
	eventRef    = `{"deadbolt_anchor_ref":{"schema":"segment_anchored_v1",` + event.canonical()[1:] + `}`
)

const (
	witness     = `{"verification_witness":{"schema":"magpie-verification-witness-v0","predicate_id":"sha256_bytes_equals_v0","subject_claim_id":"c","scope_ref":"s","witness_hex":"616263"}}`
	attestation = `{"inline_predicate_attestation":{"schema":"magpie-inline-predicate-attestation-v0","predicate_id":"sha256_claim_inline_bytes_equals_v0","subject_claim_id":"c","scope_ref":"s"}}`
)

func anchoredEvent() *world {
	w := about(Occurrence, eventClaim)
	w.anchors[event] = true
	w.offer(DeadboltAnchor, eventRef, Supports, "ann")
	return w
}

func witnessedDigest() *world {
	w := about(ExactMachineCheckable, digestClaim)
	w.offer(DeterministicVerification, witness, Supports, "ann")
	return w
}

func falseDigest() *world {
	w := about(ExactMachineCheckable, inlineClaim+"78")
	w.offer(DeterministicVerification, attestation, Contradicts, "bob")
	return w
}
