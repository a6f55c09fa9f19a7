package triage

import (
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
)

// Result is the judgement of one payload.
type Result struct {
	// Frame is empty under NotARecord. It holds the sender's words: show it as data.
	Frame   string    `json:"frame,omitempty"`
	Verdict Attention `json:"verdict"`
	Rule    Rule      `json:"rule"`
}

// Sifted holds one result for each payload or frame, in order, and the aliases that their frames use.
type Sifted struct {
	Results []Result `json:"results"`
	Aliases []Alias  `json:"aliases,omitempty"`
}

// Sift frames and judges up to 100,000 payloads. Nothing in a payload can make
// it fail, so a call with no payloads checks an interest.
func (p Profile) Sift(in Interest, payloads [][]byte) (Sifted, error) {
	s, err := p.selectorFor(in)
	if err != nil {
		return Sifted{}, err
	}
	if len(payloads) > maxFrames {
		return Sifted{}, refusal.BatchTooManyFrames.New("there are over %d payloads to sift", maxFrames)
	}
	names := newAliases()
	results := make([]Result, len(payloads))
	for i, payload := range payloads {
		results[i] = p.siftOne(s, payload, names)
	}
	return Sifted{results, names.defined}, nil
}

func (p Profile) siftOne(s selector, payload []byte, names *aliases) Result {
	record, err := sailang.Parse(payload)
	if err != nil {
		return Result{Verdict: OpenR2, Rule: NotARecord}
	}
	fields := record.Fields()
	f := p.frameOf(fields, names)
	line := f.String()
	v, refused := p.decode(line, names)
	if refused != nil || overlong(line) {
		// Only these two slots can be at fault. The rest still shows a relation to a watched record.
		f.subject, f.claim = unknown, unknown
		v, _ = p.decode(f.String(), names)
	}
	v.about = fields.Subject // so that a subject which the frame cannot show is not passed over
	return s.result(v)
}

func (s selector) result(v view) Result {
	verdict, rule := s.judge(v)
	return Result{v.String(), verdict, rule}
}

// SiftBatch judges the frames of a SAIB batch, which must name one of the
// accepted profiles. One bad line refuses the whole batch.
func SiftBatch(in Interest, text []byte, accepted ...Profile) (Sifted, error) {
	b, err := readAccepted(text, accepted)
	if err != nil {
		return Sifted{}, err
	}
	s, err := b.profile.selectorFor(in)
	if err != nil {
		return Sifted{}, err
	}
	results := make([]Result, len(b.views))
	for i, v := range b.views {
		results[i] = s.result(v)
	}
	return Sifted{results, b.aliases}, nil
}
