package standing

import (
	"slices"
	"strings"
)

// Resolve judges one claim. Equal histories give equal outcomes, in whatever
// order they list things. Only v3's origin report, which v4 inherits, reads more of the
// history than the claim's neighbourhood. A policy that ParsePolicy would
// refuse gives no standing.
func Resolve(h History, policy Policy, claimID string) Outcome {
	s := subjectOf(h, claimID)
	switch policy {
	case v0, v1, v2:
		return s.byCandidates(policy)
	case v3:
		return s.byOrigins()
	case v4:
		return s.byOwnBytes()
	case v5, v6:
		return s.byChecks(policy)
	default:
		o := s.start(policy)
		o.Standing = nil
		o.block(unknownPolicy)
		return o
	}
}

// subject is the claim under judgement, read once.
type subject struct {
	h        History
	claim    Claim
	asserted bool
	metadata value
	domain   Domain // empty if there is a fault
	fault    Reason // why no evidence can be a candidate
	edges    []Edge // into the claim, by id
}

func subjectOf(h History, id string) subject {
	s := subject{h: h, edges: byID(h.EdgesInto(id))}
	s.claim, s.asserted = h.Claim(id)
	switch {
	case !s.asserted:
		s.claim, s.fault = Claim{ID: id}, missingClaim
	case !s.claim.Typed:
		s.fault = untypedClaim
	default:
		s.metadata = parseObject(s.claim.Metadata)
		s.domain, s.fault = domainOf(s.metadata)
	}
	s.claim.ID = id
	return s
}

// byID sorts a copy, since the history may own the slice.
func byID(edges []Edge) []Edge {
	sorted := slices.SortedFunc(slices.Values(edges), func(a, b Edge) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(sorted, func(a, b Edge) bool { return a.ID == b.ID })
}

func domainOf(metadata value) (Domain, Reason) {
	named := metadata.get("claim_domain")
	switch {
	case !metadata.isObject:
		return "", malformedMetadata
	case metadata.repeatsAName():
		return "", duplicateKey
	case !slices.Contains(metadata.names(), "claim_domain"):
		return "", missingDomain
	case !named.isString:
		return "", wrongTypeDomain
	case !slices.Contains(Domains(), Domain(named.text)):
		return "", unknownDomain
	}
	return Domain(named.text), ""
}

// start is the outcome before any rule has moved the claim.
func (s subject) start(policy Policy) Outcome {
	o := Outcome{
		Policy: policy, Claim: s.claim.ID, Currentness: Unknown, Domain: s.domain,
		Blockers: []Reason{}, Edges: []EdgeOutcome{}, Ratifications: []ActOutcome{}, Contradictions: []string{},
	}
	if s.asserted {
		o.Raw = new(s.claim.Raw)
	}
	if s.claim.Typed {
		o.Standing = new(Conjectured)
	}
	return o
}

// extend is the outcome of a policy before it adds to the one that it inherits.
func (s subject) extend(policy Policy, inherited Outcome) Outcome {
	o := s.start(policy)
	o.Inherited = &inherited
	if inherited.Standing != nil {
		o.Standing = new(*inherited.Standing)
	}
	return o
}

// faults are the blockers that the claim has whatever its edges are.
func (s subject) faults() (faults []Reason) {
	if s.fault != "" {
		faults = append(faults, s.fault)
	}
	if !s.claim.Typed {
		return append(faults, untypedClaim)
	}
	if s.claim.StatusChanged || s.claim.Raw != Conjectured {
		faults = append(faults, rawQuarantined)
	}
	return faults
}

// candidate gives an edge either a ceiling or the first reason why it has none.
func (s subject) candidate(edge Edge) (EdgeOutcome, Evidence) {
	e := outcomeOf(edge)
	evidence, found := s.h.Evidence(edge.Source)
	if found {
		e.Kind = evidence.Kind
	}
	switch ceiling := ceilings[e.Kind][s.domain]; {
	case !s.claim.Typed:
		e.note(s.fault)
	case edge.Relation != Supports:
		e.note(notSupports)
	case s.fault != "":
		e.note(s.fault)
	case !found:
		e.note(missingEvidence)
	case !s.inScope(edge.Scope, evidence.Scope):
		e.note(scopeMismatch)
	case ceiling == "":
		e.note(noCeiling)
	default:
		e.Ceiling = &ceiling
	}
	return e, evidence
}

func (s subject) inScope(edge, source string) bool {
	return edge == s.claim.Scope && source == s.claim.Scope
}

// byCandidates is v0, v1 and v2.
func (s subject) byCandidates(policy Policy) Outcome {
	o := s.start(policy)
	blockers := s.faults()
	for _, edge := range s.edges {
		e, evidence := s.candidate(edge)
		if e.Ceiling != nil {
			e.note(needs(e.Kind)...)
			switch {
			case policy != v0 && e.Kind == DeadboltAnchor && s.domain == Occurrence:
				if e.Unmet = s.occurrenceFault(evidence); e.Unmet == "" {
					e.count(byOccurrence)
					o.Standing = new(Settled)
				}
			case policy == v2 && s.isMachineCheck(evidence):
				if e.Unmet = s.witnessFault(evidence); e.Unmet == "" {
					e.count(byWitness)
					o.Standing = new(Supported)
				}
			}
		}
		blockers = append(blockers, e.Reasons...)
		o.Edges = append(o.Edges, e)
	}
	o.block(blockers...)
	return o
}

// byOwnBytes is v4.
func (s subject) byOwnBytes() Outcome {
	o := s.extend(v4, s.byOrigins())
	var held Reason
	switch {
	case !o.Inherited.Audit.Complete:
		held = unsafeToExtend
		o.block(held)
	case o.stands(Supported), o.stands(Settled):
		held = inheritedStands
	}
	for _, edge := range s.edges {
		if edge.Relation != Contradicts {
			continue
		}
		e := outcomeOf(edge)
		fault := missingEvidence
		if evidence, found := s.h.Evidence(edge.Source); found {
			e.Kind, fault = evidence.Kind, s.ownBytesFault(edge, evidence)
		}
		switch {
		case fault != "":
			e.note(fault)
		case held != "":
			e.note(held)
			o.block(held)
		default:
			e.count(byOwnBytes)
			o.Standing = new(Refuted)
		}
		o.Edges = append(o.Edges, e)
	}
	return o
}
