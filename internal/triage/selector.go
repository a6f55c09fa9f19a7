package triage

import (
	"slices"

	"github.com/saipost/saipost/envelope"
)

// Attention is how much of a payload deserves reading.
type Attention string

// The verdicts, from the least attention to the most.
const (
	Ignore Attention = "IGNORE"
	Defer  Attention = "DEFER"   // keep it for later
	OpenR2 Attention = "OPEN_R2" // read a summary
	OpenR3 Attention = "OPEN_R3" // read the record
)

// Rule names the reason for a verdict. spec/triage.md lists them.
type Rule string

// NotARecord is the rule for a payload that has no frame.
const NotARecord Rule = "NOT-A-RECORD"

type set map[string]bool

func (s set) has(member string) bool { return s[member] }

// selector is the R1 selector, for one reader's interest.
type selector struct {
	atoms, noise, subjects set
	watched                set // the hex digits of ids, or the first of them
}

// judge applies the first rule that fits. The rules about what it cannot read
// come before the two that turn a frame away.
func (s selector) judge(v view) (Attention, Rule) {
	relevant := slices.ContainsFunc(v.atoms, s.atoms.has) || v.about != "" && s.subjects[v.about]
	switch {
	case slices.ContainsFunc(v.targets, s.watches):
		return OpenR3, "R0-WATCHED"
	case v.unresolved:
		return OpenR2, "R1-UNRESOLVED-RELATION"
	case v.unknownWire:
		return OpenR2, "R2-UNKNOWN"
	case v.claim == unknown:
		return OpenR2, "R3-OPEN-RECORD"
	case !relevant && s.allNoise(v.atoms):
		return Ignore, "R4-NOISE"
	case !relevant:
		return Defer, "R5-NOT-NOW"
	case v.contradicts:
		return OpenR3, "R6-CONTRADICTION"
	case v.evidence == attached && (v.status == "U2" || v.status == "U3" || v.status == "U4"):
		return OpenR3, "R7-ACTIONABLE"
	}
	return OpenR2, "R8-RELEVANT"
}

func (s selector) watches(id envelope.Hash) bool {
	for digits := id.Hex(); digits != ""; digits = digits[:len(digits)-1] {
		if s.watched[digits] {
			return true
		}
	}
	return false
}

func (s selector) allNoise(atoms []string) bool {
	return len(atoms) > 0 && !slices.ContainsFunc(atoms, func(atom string) bool { return !s.noise[atom] })
}
