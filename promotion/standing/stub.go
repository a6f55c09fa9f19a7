package standing

import "github.com/saipost/saipost/internal/refusal"

// Resolve judges one claim.
func Resolve(_ History, policy Policy, claimID string) Outcome {
	return Outcome{Policy: policy, Claim: claimID, Blockers: setOf[Reason]()}
}

// Explanation is an Outcome in words.
type Explanation struct {
	Summary string   `json:"summary"`
	Edges   []string `json:"edges"`
	Next    []string `json:"next"`
}

// Explain puts an outcome into words.
func Explain(Outcome) Explanation { return Explanation{} }

// MetadataOf returns the metadata that a statement implies.
func MetadataOf(domain Domain, _ string) string { return `{"claim_domain":"` + string(domain) + `"}` }

// AnchorOf returns the anchor of a bundle.
func AnchorOf([]byte) (Anchor, error) { return Anchor{}, refusal.BadBundle.New("no bundle is known") }
