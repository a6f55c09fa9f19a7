package standing

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// Policy names one fixed set of rules.
type Policy string

const (
	v0 Policy = "v0"
	v1 Policy = "v1"
	v2 Policy = "v2"
	v3 Policy = "v3"
	v4 Policy = "v4"
	v5 Policy = "v5"
	v6 Policy = "v6"
)

// Default is the policy wherever none is named.
const Default = v6

// Policies lists every policy, oldest first.
func Policies() []Policy { return []Policy{v0, v1, v2, v3, v4, v5, v6} }

// ParsePolicy reads a policy's name in any letter case, or Magpie's long name
// for one of v0 to v4. An empty name means Default.
func ParsePolicy(typed string) (Policy, error) {
	if typed == "" {
		return Default, nil
	}
	name, long := strings.CutPrefix(strings.ToLower(typed), "magpie-claims-standing-")
	policy := Policy(name)
	if !slices.Contains(Policies(), policy) || long && !policy.isMagpies() {
		return "", refusal.UnknownPolicy.New("no policy is named %s", refusal.Quote(typed))
	}
	return policy, nil
}

func (p Policy) isMagpies() bool { return slices.Contains([]Policy{v0, v1, v2, v3, v4}, p) }

// ceilings is the most that each kind of evidence can give in each domain.
var ceilings = map[EvidenceKind]map[Domain]Status{
	DeterministicVerification: {Occurrence: Settled, ExactMachineCheckable: Settled, OperationalObservation: Supported},
	DeadboltAnchor:            {Occurrence: Settled, ExactMachineCheckable: Supported, OperationalObservation: Supported, Interpretation: Supported},
	HumanRatification:         {OperationalObservation: Supported, Interpretation: Supported, HumanJudgment: Supported},
	ExecutionEvidence:         {OperationalObservation: Supported},
	BehavioralEvaluation:      {OperationalObservation: Supported, Interpretation: Supported},
	ExternalSource:            {Interpretation: Supported, ExternalReport: Supported},
	ModelSelfReport:           {Interpretation: Conjectured, ModelIntrospection: Conjectured},
	LensReadout:               {Interpretation: Conjectured, ModelIntrospection: Conjectured},
}

// kindsReaching lists the kinds whose ceiling in a domain is one of these.
func kindsReaching(domain Domain, statuses ...Status) []EvidenceKind {
	return slices.DeleteFunc(EvidenceKinds(), func(kind EvidenceKind) bool {
		return !slices.Contains(statuses, ceilings[kind][domain])
	})
}

// needs is what a candidate of this kind lacks under v0.
func needs(kind EvidenceKind) []Reason {
	switch kind {
	case DeterministicVerification, DeadboltAnchor:
		return []Reason{candidateOnly, needsVerifier}
	case HumanRatification:
		return []Reason{candidateOnly, needsAdmission}
	default:
		return []Reason{candidateOnly}
	}
}
