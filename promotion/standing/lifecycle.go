package standing

import "slices"

// invalidations judges every attempt to turn off the evidence of an edge that has these authors.
func (h *hearing) invalidations(evidence Evidence, authors []string, interested interest) []ActOutcome {
	judged := []ActOutcome{}
	for _, attempt := range byID(h.h.Invalidations(evidence)) {
		var fault Reason
		switch {
		case attempt.Withdrawn:
			fault = withdrawn
		case attempt.Scope != evidence.Scope:
			fault = scopeMismatch
		default:
			fault = h.seats.authorityFault(attempt, authors, interested)
		}
		judged = append(judged, ActOutcome{ID: attempt.ID, Seat: attempt.Seat, Counts: fault == "", Reason: fault})
	}
	return judged
}

// contradiction judges a contradicts edge, and reports whether it is open.
func (h *hearing) contradiction(edge Edge) (e EdgeOutcome, open bool) {
	authors := []string{edge.Seat, edge.BroughtBy}
	if h.seats.policy == v6 {
		// BroughtBy is the claim's own sender when an objection cites the claim's own evidence.
		authors = []string{edge.Seat}
	}
	e = outcomeOf(edge)
	e.Checks = h.seats.checks(edge, func(Act) []string { return authors }, authorsCheck)
	evidence, fromEvidence := h.h.Evidence(edge.Source)
	var sourceFault Reason
	if fromEvidence {
		e.Kind, e.Invalidations = evidence.Kind, h.invalidations(evidence, authors, h.parties)
		if len(signers(e.Invalidations)) > 0 {
			sourceFault = invalidated
		}
	} else {
		sourceFault = h.sourceRecordFault(edge)
	}
	inScope := edge.Scope == h.claim.Scope
	switch {
	case h.seats.policy == v5 && !inScope:
		e.note(scopeMismatch)
	case sourceFault != "":
		e.note(sourceFault)
	case edge.Withdrawn:
		e.note(withdrawn)
	case h.seats.policy == v5 && h.ratifiedAfter(edge):
		e.note(ratifiedSince)
	default:
		open = true
		e.count(byContradiction)
	}
	if !fromEvidence || sourceFault != "" {
		return e, open
	}
	canRefute := ceilings[evidence.Kind][h.domain] == Settled // just what could settle it
	if open && inScope && canRefute && evidence.Scope == h.claim.Scope && evidence.ContentHash != "" {
		e.Ceiling = new(Refuted)
		if h.seats.twoParties(signers(e.Checks)) {
			e.count(byRefutation)
		}
	}
	// The claim refutes itself here, so neither a withdrawal nor an approver can close the matter.
	switch fault := h.ownBytesFault(edge, evidence); fault {
	case "":
		e.Ceiling = new(Refuted)
		e.count(byOwnBytes)
	case claimNotInForm: // an ordinary claim, which never asked for the rule
	default:
		e.Unmet = fault
	}
	return e, open
}

func (h *hearing) ratifiedAfter(edge Edge) bool {
	return slices.ContainsFunc(h.claim.Ratifications, func(act Act) bool {
		return act.Position > edge.Position && h.seats.approves(act)
	})
}

// sourceRecordFault is why a source that is not evidence contradicts nothing.
func (h *hearing) sourceRecordFault(edge Edge) Reason {
	state := edge.SourceState
	source, isClaim := h.h.Claim(edge.Source)
	if isClaim {
		state = h.currentness(source, h.h.EdgesInto(edge.Source), h.parties)
	} else if state == "" || h.seats.policy == v5 {
		return missingSource
	}
	switch state {
	case Withdrawn:
		return sourceWithdrawn
	case Superseded:
		return sourceSuperseded
	default:
		return ""
	}
}

// currentness never asks whether a successor is current itself, so it looks
// one edge away, and every member of a cycle is superseded.
func (h *hearing) currentness(claim Claim, into []Edge, interested interest) Currentness {
	supersedes := func(edge Edge) bool {
		return edge.Relation == Supersedes && h.supersessionFault(claim, edge, interested) == ""
	}
	switch {
	case slices.ContainsFunc(into, supersedes):
		return Superseded
	case len(claim.Assertions) > 0 && !slices.ContainsFunc(claim.Assertions, func(a Assertion) bool { return !a.Withdrawn }):
		return Withdrawn
	default:
		return Current
	}
}

func (h *hearing) supersessionFault(claim Claim, edge Edge, interested interest) Reason {
	successor, found := h.h.Claim(edge.Source)
	switch {
	case edge.Withdrawn:
		return withdrawn
	case !found:
		return missingSource
	case edge.Source == edge.Target:
		return supersedesItself
	case !claim.Typed || !successor.Typed || edge.Scope != claim.Scope || successor.Scope != claim.Scope:
		return scopeMismatch
	}
	return h.seats.authorityFault(edge, owners(claim), interested)
}
