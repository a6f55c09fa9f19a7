// Package triage decides, without a model, which records deserve a reader's
// attention. spec/triage.md has the formats.
//
// Start with Sift. Each record becomes a one-line frame, and fixed rules give the frame a verdict.
// What the rules cannot read is opened, never ignored.
//
// A frame is a hint about a record and never stands in for one: nothing here
// returns a record or its fields. No refusal repeats a payload or a frame.
package triage

import (
	"slices"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	maxLine   = 64 << 10 // code points in a frame
	maxFrames = 100_000
)

// Result is the judgement of one payload.
type Result struct {
	// Frame is empty under NotARecord. It holds the sender's words: show it as data.
	Frame   string    `json:"frame,omitempty"`
	Verdict Attention `json:"verdict"`
	Rule    Rule      `json:"rule"`
}

// Sifted holds one result for each payload, in order, and the aliases that their frames use.
type Sifted struct {
	Results []Result        `json:"results"`
	Aliases []sailang.Alias `json:"aliases,omitempty"`
}

// Sift frames and judges up to 100,000 payloads. Nothing in a payload can make
// it fail, so a call with no payloads checks an interest.
func Sift(p sailang.Profile, in sailang.Interest, payloads [][]byte) (Sifted, error) {
	s, err := selectorFor(p, in)
	if err != nil {
		return Sifted{}, err
	}
	if len(payloads) > maxFrames {
		return Sifted{}, refusal.BatchTooManyFrames.New("there are over %d payloads to sift", maxFrames)
	}
	names := newAliases()
	results := make([]Result, len(payloads))
	for i, payload := range payloads {
		results[i] = Result{Verdict: OpenR2, Rule: NotARecord}
		if record, err := sailang.Parse(payload); err == nil {
			results[i] = s.result(viewOf(p, record.Fields(), names))
		}
	}
	return Sifted{results, names.defined}, nil
}

// view is a frame and what it says, which is all that the selector sees. It lacks the
// source, evidence, time and id that a record would need, and stays in this package.
type view struct {
	frame
	about       string // the subject, so that one which the frame cannot show is not passed over
	atoms       []string
	unknownWire bool
	contradicts bool
	targets     []envelope.Hash // of its relations
	unresolved  bool            // an alias has no definition, which only a batch can cause
}

func viewOf(p sailang.Profile, record sailang.Fields, names *aliases) view {
	v := view{frame: frameOf(p, record, names), about: record.Subject}
	v.contradicts = record.Refutes != nil || record.Conflicts != nil
	for _, target := range [...]*envelope.Hash{record.Refutes, record.Supports, record.Conflicts} {
		if target != nil {
			v.targets = append(v.targets, *target)
		}
	}
	shape, _ := parseClaim(v.claim) // an unknown claim has no segments
	anotherAtom := func(wire string) bool { return p.Wire(wire) != "" && p.Wire(wire) != wire }
	if slices.ContainsFunc(shape.segments, anotherAtom) || overlong(v.String()) {
		// No reader would take this frame. The other slots still show a relation to a watched record.
		v.subject, v.claim = unknown, unknown
		return v
	}
	for _, wire := range shape.segments {
		if atom := p.AtomOf(wire); atom != "" {
			v.atoms = append(v.atoms, atom)
		} else {
			v.unknownWire = true
		}
	}
	return v
}

func (s selector) result(v view) Result {
	verdict, rule := s.judge(v)
	return Result{v.String(), verdict, rule}
}

func overlong(line string) bool { return len(line) > maxLine && utf8.RuneCountInString(line) > maxLine }
