package decision

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const maxSegments = 500

// Voice is who is declared to have written a segment of a source. Nothing infers it.
type Voice string

// The voices.
const (
	UserIntent        Voice = "USER_INTENT"
	UserAcceptance    Voice = "USER_ACCEPTANCE"
	MeasuredEvidence  Voice = "MEASURED_EVIDENCE"
	SystemObservation Voice = "SYSTEM_OBSERVATION"
	AssistantProposal Voice = "ASSISTANT_PROPOSAL"
	Ambiguous         Voice = "AMBIGUOUS"
)

// Voices lists every voice.
func Voices() []Voice {
	return []Voice{UserIntent, UserAcceptance, MeasuredEvidence, SystemObservation, AssistantProposal, Ambiguous}
}

// Segment is the bytes from Start up to End.
type Segment struct {
	Start int   `json:"start"`
	End   int   `json:"end"`
	Voice Voice `json:"voice"`
}

// Map declares the authorship of every byte of a captured source.
type Map struct {
	Length   int       `json:"length"`
	Segments []Segment `json:"segments"`
	Host     *Host     `json:"host,omitempty"`
}

// Host is the record that a source was cut from. Without a digest it is only named, and cannot be checked.
type Host struct {
	Name   string        `json:"name"`
	Digest envelope.Hash `json:"digest,omitzero"`
	Start  int           `json:"start,omitempty"`
}

func (m Map) onlyNamed() bool { return m.Host != nil && m.Host.Digest == envelope.Hash{} }

// Check refuses a map that does not cover its source exactly.
func (m Map) Check() error {
	if len(m.Segments) == 0 || len(m.Segments) > maxSegments || m.Host != nil && (m.Host.Name == "" || m.Host.Start < 0) {
		return refusal.BadAuthorship.New("a map has 1 to %d segments, and a name for any host record", maxSegments)
	}
	end := 0
	for i, s := range m.Segments {
		switch {
		case !slices.Contains(Voices(), s.Voice):
			return refusal.BadAuthorship.New("%s is not a class of segment", refusal.Quote(string(s.Voice)))
		case s.Start != end || s.End <= s.Start:
			return refusal.BadAuthorship.New("segment %d is empty, overlaps the one before, or leaves a gap before it", i+1)
		case s.Voice == UserIntent && m.onlyNamed():
			return refusal.BadAuthorship.New("a user's intent cannot rest on a host record that is only named").WithHint("Give that record's file.")
		}
		end = s.End
	}
	if end != m.Length {
		return refusal.BadAuthorship.New("the segments cover %d bytes, and the source has %d", end, m.Length)
	}
	return nil
}

// SpeaksForUser reports whether only an approver may sign m.
func (m Map) SpeaksForUser() bool {
	return slices.ContainsFunc(m.Segments, func(s Segment) bool { return s.Voice == UserIntent || s.Voice == UserAcceptance })
}

// Citation names a segment of a map, from 1, or with 0 its whole source.
type Citation struct {
	Map     envelope.Hash `json:"map"` // the id of its entry
	Segment int           `json:"segment,omitempty"`
}

// Grounds are where a decision says that it comes from.
type Grounds struct {
	Source     Citation `json:"source"`
	Acceptance Citation `json:"acceptance,omitzero"`
}

// Mandate is whether a decision's grounds may direct work, and by what.
type Mandate string

// The mandates.
const (
	Intended  Mandate = "USER_INTENT"
	Accepted  Mandate = "USER_ACCEPTANCE"
	Observed  Mandate = "USER_ACCEPTANCE_OBSERVED"
	NoMandate Mandate = "NONE"
)

var weakestFirst = []Mandate{NoMandate, Observed, Accepted, Intended}

// Mandate is that of the weakest segment cited. maps finds a map, and says whether an approver signed it.
func (g Grounds) Mandate(maps func(envelope.Hash) (m Map, approved bool, err error)) (Mandate, error) {
	weakest := func(c Citation, judge func(v Voice, approved bool) Mandate) (Mandate, error) {
		m, approved, err := maps(c.Map)
		if err != nil {
			return "", err
		}
		if c.Segment < 0 || c.Segment > len(m.Segments) {
			return "", refusal.BadAuthorship.New("the map %s has segments 1 to %d", c.Map.Short(), len(m.Segments)).WithHint("Cite one of them, as MAP#N.")
		}
		rank := len(weakestFirst) - 1
		for i, s := range m.Segments {
			mandate := judge(s.Voice, approved)
			if s.Voice == UserAcceptance {
				mandate = map[bool]Mandate{false: Accepted, true: Observed}[m.onlyNamed()]
			}
			if c.Segment == 0 || c.Segment == i+1 {
				rank = min(rank, slices.Index(weakestFirst, cmp.Or(mandate, NoMandate)))
			}
		}
		return weakestFirst[rank], nil
	}
	acceptance := NoMandate
	if g.Acceptance != (Citation{}) {
		var err error
		acceptance, err = weakest(g.Acceptance, func(v Voice, approved bool) Mandate {
			return map[bool]Mandate{true: Observed}[v == SystemObservation && approved]
		})
		if err != nil {
			return "", err
		}
		if acceptance == NoMandate || g.Acceptance.Map == g.Source.Map && g.Acceptance.Segment < g.Source.Segment {
			return "", refusal.BadAuthorship.New("what is cited as an acceptance is not declared as one by an approver, or comes before what it accepts").
				WithHint("`saipost ledger show MAP --json` lists a map's segments.")
		}
	}
	return weakest(g.Source, func(v Voice, _ bool) Mandate {
		return map[Voice]Mandate{UserIntent: Intended, AssistantProposal: acceptance, Ambiguous: acceptance}[v]
	})
}
