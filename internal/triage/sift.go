// Package triage decides, without a model, which records deserve a reader's
// attention. spec/triage.md has the formats.
//
// Start with Sift. Each record becomes a
// one-line frame, and fixed rules give the frame a verdict. What the rules
// cannot read is opened, never ignored.
//
// A frame is a hint about a record and never stands in for one: nothing here
// returns a record or its fields. No refusal repeats a payload or a frame.
package triage

import (
	"unicode/utf8"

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
		results[i] = siftOne(p, s, payload, names)
	}
	return Sifted{results, names.defined}, nil
}

func siftOne(p sailang.Profile, s selector, payload []byte, names *aliases) Result {
	record, err := sailang.Parse(payload)
	if err != nil {
		return Result{Verdict: OpenR2, Rule: NotARecord}
	}
	fields := record.Fields()
	f := frameOf(p, fields, names)
	line := f.String()
	v, refused := decode(p, line, names)
	if refused != nil || overlong(line) {
		// Only these two slots can be at fault. The rest still shows a relation to a watched record.
		f.subject, f.claim = unknown, unknown
		v, _ = decode(p, f.String(), names)
	}
	v.about = fields.Subject // so that a subject which the frame cannot show is not passed over
	return s.result(v)
}

func (s selector) result(v view) Result {
	verdict, rule := s.judge(v)
	return Result{v.String(), verdict, rule}
}

func overlong(line string) bool { return len(line) > maxLine && utf8.RuneCountInString(line) > maxLine }
