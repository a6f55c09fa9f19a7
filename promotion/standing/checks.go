package standing

import "slices"

// hearing is v5 or v6 at work on one claim.
type hearing struct {
	subject
	seats seats

	supported bool                // by something that needs no second origin
	reports   []report            // the external sources that count and have an origin
	checkers  map[string][]string // the seats whose checks count, by the bytes that they checked
	decisive  []string            // the checked bytes whose ceiling is Settled
}

type report struct{ bytes, broughtBy string }

// byChecks is v5 and v6.
func (s subject) byChecks(policy Policy) Outcome {
	h := hearing{subject: s, seats: seatsOf(s.h, policy), checkers: map[string][]string{}}
	o := s.start(policy)
	o.block(s.faults()...)
	if s.asserted {
		o.Currentness = h.currentness(s.claim, s.edges, nobody)
	}
	o.Ratifications = h.seats.judge(s.claim.Ratifications, h.ratificationFault)
	var disputes []Edge
	for _, edge := range s.edges {
		e := outcomeOf(edge)
		switch {
		case !s.claim.Typed:
			e.note(s.fault)
		case edge.Relation == Supports:
			e = h.support(edge)
		case edge.Relation == Contradicts:
			var open bool
			e, open = h.contradiction(edge)
			if open {
				o.Contradictions = append(o.Contradictions, edge.ID)
				disputes = append(disputes, edge)
			}
		case edge.Relation == Supersedes:
			if fault := h.supersessionFault(s.claim, edge, nobody); fault != "" {
				e.note(fault)
			} else {
				e.count(bySupersession)
			}
		default:
			e.note(noEffect)
		}
		o.Edges = append(o.Edges, e)
	}
	if policy == v6 {
		o.DisputedBy = Disputers(s.h, disputes)
	}
	if s.claim.Typed {
		h.conclude(&o)
	}
	return o
}

// parties are those of the claim, for judging an act.
func (h *hearing) parties(act Act) []string { return partiesAt(h.claim, act) }

func (h *hearing) ratificationFault(act Act) Reason {
	switch {
	case !h.seats.approves(act):
		return notApprover
	case h.seats.policy == v6 && h.seats.among(act.Seat, h.parties(act)):
		return selfCheck
	case h.fault != "":
		return h.fault
	case ceilings[HumanRatification][h.domain] == "":
		return noCeiling
	}
	return ""
}

// support judges a supports edge. It ignores the edge's own withdrawal, which
// can take back neither somebody else's check nor a digest that matches.
func (h *hearing) support(edge Edge) EdgeOutcome {
	e, evidence := h.candidate(edge)
	e.Checks = h.seats.checks(edge, h.parties, selfCheck)
	if e.Ceiling == nil {
		return e
	}
	e.Invalidations = h.invalidations(evidence, []string{edge.Seat, edge.BroughtBy}, nobody)
	checkers := signers(e.Checks)
	switch {
	case len(signers(e.Invalidations)) > 0:
		e.note(invalidated)
		return e
	case e.Kind == HumanRatification:
		e.note(onlyALabel)
	case evidence.ContentHash == "":
		e.note(noBytes)
	case len(checkers) == 0:
		e.note(unchecked)
	default:
		e.count(byCheck)
		h.checkers[evidence.ContentHash] = append(h.checkers[evidence.ContentHash], checkers...)
		if *e.Ceiling == Settled {
			h.decisive = append(h.decisive, evidence.ContentHash)
		}
	}
	if h.isMachineCheck(evidence) {
		switch fault := h.witnessFault(evidence); fault {
		case "":
			e.count(byWitness)
		case claimNotInForm: // an ordinary claim, which never asked for the rule
		default:
			e.Unmet = fault
		}
	}
	switch {
	case *e.Ceiling == Conjectured:
		e.note(lowCeiling)
	case e.Kind != ExternalSource:
		h.supported = h.supported || e.Counts
	default:
		if e.Origin = h.seats.get(edge.BroughtBy).Group; e.Origin == "" {
			e.note(noOrigin)
		} else if e.Counts {
			h.reports = append(h.reports, report{evidence.ContentHash, edge.BroughtBy})
		}
	}
	return e
}

// conclude sets the standing, and as blockers what keeps the claim from the next one up.
func (h *hearing) conclude(o *Outcome) {
	ratified := len(signers(o.Ratifications)) > 0
	corroborated := anyPair(h.reports, func(a, b report) bool {
		return a.bytes != b.bytes && !h.seats.sameParty(a.broughtBy, b.broughtBy)
	})
	if len(o.Contradictions) > 0 {
		o.block(contradicted)
	}
	switch {
	case o.countsBy(byOwnBytes), o.countsBy(byRefutation) && !ratified && !o.countsBy(byCheck) && !o.countsBy(byWitness):
		o.Standing = new(Refuted)
	case !h.supported && !ratified && !corroborated:
		o.block(lacking(o.Edges)...)
	case len(kindsReaching(h.domain, Settled)) == 0:
		o.Standing = new(Supported)
	case h.claim.Hypothesis:
		o.Standing = new(Supported)
		o.block(hypothesis)
	case !slices.ContainsFunc(setOf(h.decisive...), func(bytes string) bool { return h.seats.twoParties(h.checkers[bytes]) }):
		o.Standing = new(Supported)
		o.block(tooFewChecks)
	case len(o.Contradictions) > 0:
		o.Standing = new(Supported)
	default:
		o.Standing = new(Settled)
	}
}

func (o Outcome) countsBy(rule Rule) bool {
	return slices.ContainsFunc(o.Edges, func(e EdgeOutcome) bool { return e.Rule == rule })
}

// lacking is why these edges leave a claim Conjectured.
func lacking(edges []EdgeOutcome) (reasons []Reason) {
	for _, e := range edges {
		if e.Relation == Supports {
			reasons = append(reasons, e.Reasons...)
			if e.Counts && e.Kind == ExternalSource {
				reasons = append(reasons, tooFewOrigins)
			}
		}
	}
	if len(reasons) == 0 {
		return []Reason{noSupport}
	}
	return reasons
}
