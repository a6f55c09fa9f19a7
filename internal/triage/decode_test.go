package triage

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// decoded is all that a frame of a batch says, as the vectors describe it.
type decoded struct {
	frame
	about        string // the subject, if the frame shows one
	shape        claim  // zero if the claim is unknown
	atoms        []string
	unknownWires []string

	refutes, supports, conflict, falsifiable bool

	relations  []relation
	unresolved []string // aliases without a definition
}

type relation struct {
	letter byte
	target envelope.Hash
}

// decode reads one frame. A refusal's message goes on from "the frame".
func decode(p sailang.Profile, line string, names *definitions) (decoded, *refusal.Error) {
	slots := strings.SplitN(line, bar, 7)
	if len(slots) != 6 {
		return decoded{}, BadFrame.New("does not have six slots")
	}
	v := decoded{frame: frame{slots[0], slots[1], slots[2], evidence(slots[3]), slots[4], slots[5]}}
	shape, shaped := parseClaim(v.claim)
	switch {
	case sailang.Kind(v.kind).Word() == "":
		return decoded{}, BadFrame.New("has a kind that is not F, O, H, G or V")
	case !slices.Contains([]string{absent, "U0", "U1", "U2", "U3", "U4"}, v.status):
		return decoded{}, BadFrame.New("has a status that is neither a rung nor -")
	case v.evidence != attached && v.evidence != noneCited && (v.evidence != notApplicable || p.FrameVersion() == olderFrames):
		return decoded{}, BadFrame.New("has an evidence slot that version %d lacks", p.FrameVersion())
	case !v.readFlags(names):
		return decoded{}, BadFrame.New("has flags that are not R, S, C and X, or a malformed alias")
	case v.subject == "":
		return decoded{}, BadFrame.New("has an empty subject")
	case !shaped && v.claim != unknown:
		return decoded{}, BadFrame.New("has a claim that is not a chain, a comparison or ?")
	}
	if v.subject != absent && v.subject != unknown {
		v.about = v.subject
	}
	v.shape = shape
	for _, segment := range shape.segments {
		switch {
		case p.Wire(segment) != "" && p.Wire(segment) != segment:
			return decoded{}, NonCanonicalEncoding.New("spells out an atom that has another wire token")
		case p.AtomOf(segment) != "":
			v.atoms = append(v.atoms, p.AtomOf(segment))
		default:
			v.unknownWires = append(v.unknownWires, segment)
		}
	}
	return v, nil
}

// readFlags fills in what the flags say, and reports whether they are well formed.
func (v *decoded) readFlags(names *definitions) bool {
	if v.flags == absent {
		return true
	}
	for rest := v.flags; rest != ""; {
		letter := rest[0]
		rest = rest[1:]
		switch letter {
		case 'R':
			v.refutes = true
		case 'S':
			v.supports = true
		case 'C':
			v.conflict = true
		case 'X':
			v.falsifiable = true
			continue
		default:
			return false
		}
		if after, aliased := strings.CutPrefix(rest, "@"); aliased {
			var number string
			if number, rest = cutRun(after, digitChars); number == "" {
				return false
			}
			v.relate(letter, "@"+number, names)
		}
	}
	return v.flags != ""
}

func (v *decoded) relate(letter byte, alias string, names *definitions) {
	if target, defined := names.targets[alias]; defined {
		v.relations = append(v.relations, relation{letter, target})
	} else {
		v.unresolved = append(v.unresolved, alias)
	}
}

func (v *decoded) view() view {
	seen := view{frame: v.frame, about: v.about, atoms: v.atoms, contradicts: v.refutes || v.conflict}
	seen.unknownWire, seen.unresolved = len(v.unknownWires) > 0, len(v.unresolved) > 0
	for _, r := range v.relations {
		seen.targets = append(seen.targets, r.target)
	}
	return seen
}

func isDigits(text string) bool { return text != "" && strings.TrimLeft(text, digitChars) == "" }

// definitions are the aliases that a batch defines.
type definitions struct {
	defined []sailang.Alias
	targets map[string]envelope.Hash
}

func (d *definitions) define(name string, target envelope.Hash) {
	d.defined = append(d.defined, sailang.Alias{Name: name, Target: target})
	d.targets[name] = target
}
