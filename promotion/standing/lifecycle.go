package standing

import "slices"

// invalidations judges every attempt to turn off the evidence of one edge.
func (h *hearing) invalidations(edge Edge, evidence Evidence) []ActOutcome {
	judged := []ActOutcome{}
	for _, attempt := range byID(h.h.Invalidations(evidence)) {
		var fault Reason
		switch {
		case attempt.Withdrawn:
			fault = withdrawn
		case attempt.Scope != evidence.Scope:
			fault = scopeMismatch
		case !h.seats.authorises(attempt, edge.Seat, edge.BroughtBy):
			fault = noAuthority
		}
		judged = append(judged, ActOutcome{ID: attempt.ID, Seat: attempt.Seat, Counts: fault == "", Reason: fault})
	}
	return judged
}

// contradiction judges a contradicts edge, and reports whether it is open.
func (h *hearing) contradiction(edge Edge) (e EdgeOutcome, open bool) {
	e = outcomeOf(edge)
	e.Checks = h.seats.checks(edge, func(Act) []string { return []string{edge.Seat, edge.BroughtBy} }, authorsCheck)
	evidence, fromEvidence := h.h.Evidence(edge.Source)
	var sourceFault Reason
	if fromEvidence {
		e.Kind, e.Invalidations = evidence.Kind, h.invalidations(edge, evidence)
		if len(signers(e.Invalidations)) > 0 {
			sourceFault = invalidated
		}
	} else {
		sourceFault = h.sourceClaimFault(edge.Source)
	}
	switch {
	case edge.Scope != h.claim.Scope:
		e.note(scopeMismatch)
	case sourceFault != "":
		e.note(sourceFault)
	case edge.Withdrawn:
		e.note(withdrawn)
	case slices.ContainsFunc(h.claim.Ratifications, func(act Act) bool { return act.Position > edge.Position && h.seats.approves(act) }):
		e.note(ratifiedSince)
	default:
		open = true
		e.count(byContradiction)
	}
	if !fromEvidence || sourceFault != "" {
		return e, open
	}
	if open && canRefute(evidence.Kind, h.domain) && evidence.Scope == h.claim.Scope && evidence.ContentHash != "" {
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

func (h *hearing) sourceClaimFault(id string) Reason {
	source, found := h.h.Claim(id)
	if !found {
		return missingSource
	}
	switch h.currentness(source, h.h.EdgesInto(id)) {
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
func (h *hearing) currentness(claim Claim, into []Edge) Currentness {
	switch {
	case slices.ContainsFunc(into, func(edge Edge) bool { return edge.Relation == Supersedes && h.supersessionFault(claim, edge) == "" }):
		return Superseded
	case len(claim.Assertions) > 0 && !slices.ContainsFunc(claim.Assertions, func(a Assertion) bool { return !a.Withdrawn }):
		return Withdrawn
	default:
		return Current
	}
}

func (h *hearing) supersessionFault(claim Claim, edge Edge) Reason {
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
	case !h.seats.authorises(edge, owners(claim)...):
		return noAuthority
	}
	return ""
}
