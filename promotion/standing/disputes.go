package standing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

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
