package standing

import "slices"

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
