package decision

import (
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
)

func TestWhatMayDirectWork(t *testing.T) {
	declared, byAgent, named := envelope.Hash{1}, envelope.Hash{2}, envelope.Hash{3}
	maps := func(id envelope.Hash) (m Map, approved bool, _ error) {
		for _, voice := range []Voice{UserIntent, AssistantProposal, MeasuredEvidence, UserAcceptance, SystemObservation, Ambiguous} {
			m.Segments = append(m.Segments, Segment{Voice: voice})
		}
		if id == named {
			m.Host = &Host{Name: "chat"}
		}
		return m, id != byAgent, nil
	}
	for g, want := range map[Grounds]Mandate{
		{Source: Citation{declared, 1}}:                Intended,
		{Source: Citation{declared, 2}}:                NoMandate,
		{Source: Citation{declared, 4}}:                Accepted,
		{Source: Citation{declared, 0}}:                NoMandate,
		{Citation{declared, 2}, Citation{declared, 4}}: Accepted,
		{Citation{declared, 2}, Citation{declared, 5}}: Observed,
		{Citation{declared, 2}, Citation{named, 4}}:    Observed,
		{Citation{declared, 3}, Citation{declared, 4}}: NoMandate,
		{Citation{declared, 2}, Citation{byAgent, 5}}:  "",
		{Citation{declared, 2}, Citation{declared, 2}}: "",
		{Citation{declared, 6}, Citation{declared, 4}}: "",
		{Source: Citation{declared, 7}}:                "",
	} {
		got, err := g.Mandate(maps)
		if got != want || (err == nil) == (want == "") {
			t.Errorf("%v: got %q and %v, want %q", g, got, err, want)
		}
	}
}

func TestReviewNeverLiftsAndABareInvalidationSparesWhatWasDeclared(t *testing.T) {
	for birth, want := range map[Status]Tier{Asserted: Narrative, Rejected: Narrative, Validated: Provisional, Ratified: Axiomatic} {
		e := Logged{Event: Event{Type: Decision, Birth: birth, Refs: []envelope.Hash{{1}}}, ID: "d"}
		testrig.Equal(t, string(birth), StateOf(voided{}, e, now).Authority, want)
	}
}

type voided struct{ replay }

func (voided) Invalidations(envelope.Hash) []Logged {
	return []Logged{{Event: Event{Type: Invalidation, Birth: Asserted, Bare: true}, ID: "i"}}
}

func FuzzReadStratum(f *testing.F) {
	f.Add(`[{"id":"a","type":"decision","birth_status":"asserted","targets":["a"]},{"id":"b","type":"dispute","birth_status":"asserted","targets":["a"]}]`)
	f.Fuzz(func(t *testing.T, log string) {
		events, _ := ReadStratum([]byte(log))
		var lines []byte
		for _, e := range events {
			lines = append(lines, e.Line...)
		}
		again, err := ReadStratum(lines)
		testrig.Must(t, err)
		testrig.Equal(t, "events", len(again), len(events))
	})
}
