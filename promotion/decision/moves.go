package decision

import (
	"maps"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
)

// Table says from which statuses each marker may move an event.
type Table map[Type][]Status

// results is where each marker leaves its target. A Vote leaves it where it is.
var results = map[Type]Status{
	Verification: Validated, Rejection: Rejected, Dispute: Disputed, Ratification: Ratified,
	Supersession: Superseded, Contradiction: Contradicted, Revocation: Contradicted,
}

// Moves is the table for events that are made here.
func Moves() Table {
	return Table{
		Verification:  {Asserted, Pending, Disputed, Contradicted, Validated},
		Rejection:     {Asserted, Pending, Disputed, Contradicted},
		Dispute:       {Asserted, Pending},
		Ratification:  {Asserted, Pending, Disputed, Contradicted},
		Supersession:  {Asserted, Pending, Disputed, Contradicted, Validated},
		Contradiction: {Asserted, Pending, Disputed, Validated},
		Revocation:    {Ratified},
	}
}

// stratumMoves is Stratum's own table, by which imports are judged. It never changes.
var stratumMoves = Table{
	Verification:  {Pending, Disputed},
	Rejection:     {Pending, Disputed},
	Dispute:       {Asserted, Pending},
	Ratification:  {Asserted, Contradicted},
	Supersession:  {Validated},
	Contradiction: {Validated},
	Revocation:    {Ratified, Validated},
}

// From lists the markers that may move an event with this status.
func (t Table) From(status Status) []Type {
	markers := []Type{}
	for _, marker := range slices.Sorted(maps.Keys(t)) {
		if slices.Contains(t[marker], status) {
			markers = append(markers, marker)
		}
	}
	return markers
}

// Check refuses a move that the table lacks.
func (t Table) Check(marker Type, from Status) error {
	switch {
	case slices.Contains(t[marker], from):
		return nil
	case marker == Contradiction && from == Ratified:
		return refusal.RevocationRequired.New("what is ratified can only be revoked")
	}
	refused := refusal.IllegalTransition.New("a %s cannot move what is %s", marker, from)
	switch from {
	case Ratified:
		return refused.WithHint("Two approvers must revoke it first, with `saipost decision revoke`.")
	case Validated:
		return refused.WithHint("What was verified is contradicted with evidence, or superseded.")
	case Rejected, Superseded:
		return refused.WithHint("That is final. Add a new decision.")
	}
	return refused
}
