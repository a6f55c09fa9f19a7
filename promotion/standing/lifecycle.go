package standing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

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
	}
	if isClaim && h.seats.policy == v6 && h.lostItsEvidence(source) {
		return invalidated
	}
	return ""
}

// lostItsEvidence reports whether an opposing claim had evidence, and all of it is invalidated. That is for its owners
// or an approver to say, and not for whoever brought a piece: anybody could bring one, only to invalidate it.
func (h *hearing) lostItsEvidence(source Claim) (lost bool) {
	for _, edge := range h.h.EdgesInto(source.ID) {
		evidence, found := h.h.Evidence(edge.Source)
		if edge.Relation != Supports || !found {
			continue
		}
		lost = len(signers(h.invalidations(evidence, owners(source), h.parties))) > 0
		if !lost {
			return false
		}
	}
	return lost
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

// OpenContradictions returns those of some contradicts edges that stand against a decision
// or a memory. They close as they would against a claim of the same author under Default.
func OpenContradictions(h History, edges []Edge, author string) (open []Edge) {
	target := Claim{Assertions: []Assertion{{Act: Act{Seat: author}}}}
	judge := hearing{subject: subject{h: h, claim: target}, seats: seatsOf(h, Default)}
	for _, edge := range edges {
		if _, isOpen := judge.contradiction(edge); isOpen {
			open = append(open, edge)
		}
	}
	return open
}

// Disputers names the seats behind some contradictions, sorted. For an objection that came
// by mail that is its sender, and not the recipient who promoted it.
func Disputers(h History, contradictions []Edge) (names []string) {
	for _, edge := range contradictions {
		name := edge.Seat
		source, _ := h.Claim(edge.Source)
		for _, assertion := range source.Assertions {
			if assertion.Seat == edge.Seat {
				name = cmp.Or(assertion.Sender, name)
			}
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Disputed is the warning that goes beside a standing, or beside "checked". It is empty for no seats.
func Disputed(by []string) string {
	const most = 5
	if len(by) == 0 {
		return ""
	}
	var names []string
	for _, seat := range by[:min(len(by), most)] {
		if seat == "" {
			names = append(names, "an import")
		} else {
			names = append(names, short(seat))
		}
	}
	text := "DISPUTED by " + strings.Join(names, ", ")
	if len(by) > most {
		text += fmt.Sprintf(" and %d more", len(by)-most)
	}
	return text
}
