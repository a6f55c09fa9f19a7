package triage

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
)

const (
	bar     = "|"
	absent  = "-" // the record has no such field
	unknown = "?" // the record must be opened to learn it
)

// olderFrames is the frame version that has no notApplicable.
const olderFrames = 3

// evidence is the slot that says whether a record cites any.
type evidence string

const (
	attached      evidence = "EV+"
	noneCited     evidence = "EV0"
	notApplicable evidence = "EV-"
)

// aliases holds the definitions that a run of frames shares.
type aliases struct {
	defined []sailang.Alias
	names   map[envelope.Hash]string
}

func newAliases() *aliases { return &aliases{names: map[envelope.Hash]string{}} }

// name returns the alias of target, giving it the next number if it is new.
func (a *aliases) name(target envelope.Hash) string {
	if a.names[target] == "" {
		a.names[target] = "@" + strconv.Itoa(len(a.defined)+1)
		a.defined = append(a.defined, sailang.Alias{Name: a.names[target], Target: target})
	}
	return a.names[target]
}

// frame is one line, by its slots.
type frame struct {
	kind, subject, status string
	evidence              evidence
	claim, flags          string
}

func (f frame) String() string {
	return strings.Join([]string{f.kind, f.subject, f.status, string(f.evidence), f.claim, f.flags}, bar)
}

// frameOf sums up a record. With nil names, its relations are bare letters.
func frameOf(p sailang.Profile, record sailang.Fields, names *aliases) frame {
	return frame{
		kind: string(record.Kind), subject: subjectSlot(record.Subject), status: cmp.Or(record.Rung, absent),
		evidence: evidenceSlot(p, record), claim: claimSlot(p, record.Claim), flags: flagsSlot(record, names),
	}
}

func subjectSlot(subject string) string {
	if subject == absent || strings.Contains(subject, bar) {
		return unknown
	}
	return cmp.Or(subject, absent)
}

func evidenceSlot(p sailang.Profile, record sailang.Fields) evidence {
	switch {
	case len(record.Evidence) > 0:
		return attached
	case p.FrameVersion() != olderFrames && (record.Kind == sailang.Goal || record.Kind == sailang.Value):
		return notApplicable
	}
	return noneCited
}

func claimSlot(p sailang.Profile, text string) string {
	c, ok := parseClaim(text)
	if !ok || strings.Contains(c.value, bar) {
		return unknown
	}
	for i, segment := range c.segments {
		switch {
		case p.Wire(segment) != "":
			c.segments[i] = p.Wire(segment)
		case p.AtomOf(segment) != "":
			// It would be read as an atom that the record never named, and might be ignored as one.
			return unknown
		}
	}
	return c.String()
}

func flagsSlot(record sailang.Fields, names *aliases) string {
	var flags string
	for i, target := range [...]*envelope.Hash{record.Refutes, record.Supports, record.Conflicts} {
		if target == nil {
			continue
		}
		flags += "RSC"[i : i+1]
		if names != nil {
			flags += names.name(*target)
		}
	}
	if record.Falsify != "" {
		flags += "X"
	}
	return cmp.Or(flags, absent)
}
