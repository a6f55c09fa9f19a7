package standing

import (
	"fmt"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

type magpieRecord struct {
	Core struct {
		Payload struct {
			Anchor
			Kind, Statement string
			Status, To      Status
			Claim           string       `json:"claim_id"`
			Evidence        string       `json:"evidence_id"`
			Edge            string       `json:"edge_id"`
			EvidenceKind    EvidenceKind `json:"evidence_kind"`
			Relation        Relation     `json:"edge_kind"`
			Source          string       `json:"source_id"`
			Target          string       `json:"target_id"`
			Scope           string       `json:"scope_ref"`
			ContentHash     string       `json:"content_hash"`
			Metadata        string       `json:"metadata_json"`
		}
	}
}

func replay(records []magpieRecord) *world {
	w := emptyWorld()
	for _, record := range records {
		p := record.Core.Payload
		claim := w.claims[p.Claim]
		switch {
		case p.Kind == "ClaimAsserted" && claim == nil:
			w.claims[p.Claim] = &Claim{ID: p.Claim, Raw: p.Status, UntypedStatement: &p.Statement}
		case p.Kind == "ClaimAssertedV2" && (claim == nil || !claim.Typed):
			if claim == nil {
				claim = &Claim{ID: p.Claim, Raw: Conjectured}
				w.claims[p.Claim] = claim
			}
			claim.Typed, claim.Statement, claim.Scope, claim.ContentHash, claim.Metadata = true, p.Statement, p.Scope, p.ContentHash, p.Metadata
		case p.Kind == "ClaimStatusChanged" && claim != nil:
			claim.Raw, claim.StatusChanged = p.To, true
		case p.Kind == "EvidenceRegistered" && w.evidence[p.Evidence] == nil:
			w.evidence[p.Evidence] = &Evidence{p.Evidence, p.EvidenceKind, p.Scope, p.ContentHash, p.Metadata}
		case p.Kind == "JustificationEdgeRecorded" && w.edges[p.Edge] == nil:
			w.edges[p.Edge] = &Edge{ID: p.Edge, Relation: p.Relation, Source: p.Source, Target: p.Target, Scope: p.Scope}
		case p.Kind == "SegmentAnchored":
			w.anchors[p.Anchor] = true
		}
	}
	return w
}

type closureFile struct {
	Artifacts []struct{ Digest, Text string }
	Bundles   []struct {
		Anchor
		Text string
	}
}

type standingRow struct {
	History, Closure string
	Claim            string `json:"claim_id"`
	Raw              Status `json:"legacy_raw_standing"`
	Expected         map[Policy]struct {
		Standing *Status `json:"governed_standing"`
		Blockers []Reason
	}
}

func TestMagpiesVectors(t *testing.T) {
	for i, row := range testrig.Lines[standingRow](t, testrig.Vector(t, "magpie/standing.jsonl")) {
		t.Run(fmt.Sprint(i+1, " ", row.Claim), func(t *testing.T) {
			w := replay(testrig.Lines[magpieRecord](t, testrig.Vector(t, "magpie/"+row.History)))
			if row.Closure != "" {
				file := testrig.Decode[closureFile](t, testrig.Vector(t, "magpie/"+row.Closure))
				for _, artifact := range file.Artifacts {
					w.artifacts[artifact.Digest] = artifact.Text
				}
				for _, b := range file.Bundles {
					w.bundles[b.Anchor] = b.Text
				}
			}
			testrig.Equal(t, "policies in the row", len(row.Expected), 5)
			for policy, want := range row.Expected {
				got := Resolve(w, policy, row.Claim)
				sameStanding := (want.Standing == nil && got.Standing == nil) || (want.Standing != nil && got.stands(*want.Standing))
				if !sameStanding || *got.Raw != row.Raw || got.Currentness != Unknown || !slices.Equal(got.Blockers, setOf(want.Blockers...)) {
					t.Errorf("%s: got %s", policy, encode(t, got))
				}
				audit(t, w, got)
			}
			audit(t, w, Resolve(w, v5, row.Claim))
		})
	}
}
