package standing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
)

// seats answers who is who, and asks the history once for each name.
type seats struct {
	h      History
	policy Policy
	known  map[string]Seat
}

func seatsOf(h History, policy Policy) seats { return seats{h, policy, map[string]Seat{}} }

// An interest names the seats that have a stake in what an act does.
type interest func(Act) []string

func nobody(Act) []string { return nil }

func (s seats) get(name string) Seat {
	seat, ok := s.known[name]
	if !ok {
		seat = s.h.Seat(name)
		s.known[name] = seat
	}
	return seat
}

// sameParty reports whether two names cannot be taken for independent voices.
func (s seats) sameParty(a, b string) bool {
	first, second := s.get(a), s.get(b)
	return a == b || (first.Group != "" && first.Group == second.Group) ||
		slices.ContainsFunc(first.Keys, func(key envelope.Hash) bool { return slices.Contains(second.Keys, key) })
}

// SameParty reports whether two seats share a name, a key or an origin group, and so count as one.
func SameParty(h History, a, b string) bool { return seatsOf(h, Default).sameParty(a, b) }

func (s seats) among(name string, parties []string) bool {
	return slices.ContainsFunc(parties, func(party string) bool { return s.sameParty(name, party) })
}

func (s seats) twoParties(names []string) bool {
	return anyPair(setOf(names...), func(a, b string) bool { return !s.sameParty(a, b) })
}

func (s seats) approves(act Act) bool { return !act.Withdrawn && s.get(act.Seat).Approver }

// revoked reports whether the policy sets an act aside for its key.
func (s seats) revoked(act Act) bool { return s.policy == v6 && act.KeyRevoked }

// authorityFault is empty if one of the owners or an approver signed an edge, or an approver ratified it.
// Under v6 that approver must have no interest, and no party ratifies its own edge.
func (s seats) authorityFault(edge Edge, owners []string, interested interest) Reason {
	impartial := func(act Act) bool {
		return s.approves(act) && !s.revoked(act) && (s.policy == v5 || !s.among(act.Seat, interested(act)))
	}
	ratifies := func(act Act) bool {
		return impartial(act) && (s.policy == v5 || !s.sameParty(act.Seat, edge.Seat))
	}
	switch {
	case impartial(edge.Act), slices.ContainsFunc(edge.Ratifications, ratifies):
		return ""
	case s.revoked(edge.Act):
		return KeyRevoked
	case slices.Contains(owners, edge.Seat):
		return ""
	case s.approves(edge.Act):
		return selfCheck
	}
	return noAuthority
}

// checks judges an edge's checks, and refuses those of the interested parties for the reason given.
func (s seats) checks(edge Edge, interested interest, reason Reason) []ActOutcome {
	return s.judge(edge.Checks, func(check Act) Reason {
		if s.among(check.Seat, interested(check)) {
			return reason
		}
		return ""
	})
}

// partiesOf names those who asserted or sent a claim. Withdrawing does not make a seat an outsider.
func partiesOf(assertions []Assertion) (names []string) {
	for _, assertion := range assertions {
		names = append(names, assertion.Seat)
		if assertion.Sender != "" {
			names = append(names, assertion.Sender)
		}
	}
	return setOf(names...)
}

// Parties names the seats that asserted or sent the claim.
func (c Claim) Parties() []string { return partiesOf(c.Assertions) }

// owners are the parties of the first assertion. Repeating a claim gives no say over it.
func owners(claim Claim) []string { return partiesOf(claim.Assertions[:min(1, len(claim.Assertions))]) }

// partiesAt leaves out those who came after a check, who could otherwise void it by joining. The checker is never left out.
func partiesAt(claim Claim, check Act) []string {
	return slices.Concat(owners(claim), partiesOf(slices.DeleteFunc(slices.Clone(claim.Assertions), func(a Assertion) bool {
		return a.Position > check.Position && a.Seat != check.Seat && a.Sender != check.Seat
	})))
}

// judge counts each act that is neither withdrawn nor revoked, and has no fault.
func (s seats) judge(acts []Act, faultOf func(Act) Reason) []ActOutcome {
	judged := make([]ActOutcome, len(acts))
	for i, act := range acts {
		var fault Reason
		switch {
		case act.Withdrawn:
			fault = withdrawn
		case s.revoked(act):
			fault = KeyRevoked
		default:
			fault = faultOf(act)
		}
		judged[i] = ActOutcome{ID: act.Entry.String(), Seat: act.Seat, Counts: fault == "", Reason: fault}
	}
	slices.SortFunc(judged, func(a, b ActOutcome) int { return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Seat, b.Seat)) })
	return slices.Compact(judged)
}

// signers returns the seats of the acts that count.
func signers(acts []ActOutcome) (names []string) {
	for _, act := range acts {
		if act.Counts {
			names = append(names, act.Seat)
		}
	}
	return names
}

func anyPair[T comparable](items []T, fits func(a, b T) bool) bool {
	for i, a := range items {
		if slices.ContainsFunc(items[:i], func(b T) bool { return fits(a, b) }) {
			return true
		}
	}
	return false
}
