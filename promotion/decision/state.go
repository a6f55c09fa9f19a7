package decision

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// now is an epoch that is past every event.
const now = math.MaxInt64

// maxChain is the most revisions that a State lists.
const maxChain = 100

// State is an event as it stands at one epoch.
type State struct {
	Status      Status          `json:"status"`
	Authority   Tier            `json:"authority"`
	UnderReview bool            `json:"under_review"`
	Evidence    []envelope.Hash `json:"evidence_refs"`  // sorted: its own, and that of its markers
	Chain       []string        `json:"revision_chain"` // oldest first, itself last
}

// until returns those of some events, oldest first, that are not past an epoch.
func until(epoch int64, events []Logged) []Logged {
	return events[:sort.Search(len(events), func(i int) bool { return events[i].Epoch > epoch })]
}

// StatusOf is State.Status alone.
func StatusOf(h History, e Logged, epoch int64) Status {
	return after(e, until(epoch, h.Markers(e.ID)))
}

func after(e Logged, markers []Logged) Status {
	status := e.Birth
	for _, marker := range markers {
		status = cmp.Or(results[marker.Type], status)
	}
	return status
}

// StateOf folds the events up to an epoch. No later one changes the answer.
func StateOf(h History, e Logged, epoch int64) State {
	markers := until(epoch, h.Markers(e.ID))
	s := State{Status: after(e, markers), Authority: Narrative, Evidence: append([]envelope.Hash{}, e.Refs...), Chain: chainOf(h, e)}
	for _, marker := range markers {
		s.Evidence = append(s.Evidence, marker.Refs...)
	}
	slices.SortFunc(s.Evidence, func(a, b envelope.Hash) int { return slices.Compare(a[:], b[:]) })
	s.Evidence = slices.Compact(s.Evidence)
	s.UnderReview = slices.ContainsFunc(s.Evidence, func(ref envelope.Hash) bool {
		return slices.ContainsFunc(until(epoch, h.Invalidations(ref)), func(invalidation Logged) bool {
			status := StatusOf(h, invalidation, epoch)
			return !status.Overturned() && (s.Status != Ratified || !invalidation.Bare || status == Ratified)
		})
	})
	switch {
	case e.Marks() && s.UnderReview && !s.Status.Overturned():
		s.Authority = Provisional
	case e.Marks() && len(markers) == 0 && s.Status != Pending: // its birth is only its writer's word
	case s.Status == Pending, s.UnderReview && (s.Status == Ratified || s.Status == Validated): // review never lifts a decision
		s.Authority = Provisional
	case s.Status == Ratified:
		s.Authority = Axiomatic
	case s.Status == Validated:
		s.Authority = Verified
	}
	return s
}

// chainOf follows only earlier parents, so one that arrives late changes nothing.
func chainOf(h History, e Logged) []string {
	chain := []string{e.ID}
	for len(chain) < maxChain && e.Target != "" {
		parent, found := h.Event(e.Target)
		if !found || parent.Epoch >= e.Epoch {
			break
		}
		chain, e = append(chain, parent.ID), parent
	}
	slices.Reverse(chain)
	return chain
}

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
