package stability

import (
	"time"

	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/triage"
)

const recordLegend = `Agents send each other claims as SAIL1 records, one KEY:VALUE a line.
ID is the record's hash. KIND is F for a fact, O an observation, H a hypothesis, G a goal or V a value.
SRC is the source, SUBJ the subject, and CLAIM what is claimed, where A>B means that A leads to B.
TYPE is OBS for observed, MEM for remembered or INT for inferred. EV lists hashes of evidence, or is 0.
STATUS is the sender's own confidence, from U0 up to U4. REFUTES names a record that the sender says is wrong.

`

const frameLegend = `Agents sum up a claim as a frame: kind|subject|status|evidence|claim|flags.
The kind is F for a fact, O an observation or H a hypothesis. The status is the sender's own confidence, from U0 up to U4.
The evidence is EV+ if there is some, and EV0 if not. In the claim, A>B means that A leads to B. A lone - is an empty slot.
A reader opens a message about a subject that it follows. It defers any other, however sure its sender is.

`

var (
	yesOrNo  = []string{"yes", "no"}
	interest = sailang.Interest{Subjects: []string{"billing"}}
)

// writer makes the stimuli with the product's own code, and keeps the first error.
type writer struct{ err error }

func (w *writer) record(seat string, f sailang.Fields) sailang.Record {
	record, err := sailang.Build(f.WithDefaults(seat, time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)))
	if w.err == nil {
		w.err = err
	}
	return record
}

func (w *writer) sift(record sailang.Record) triage.Result {
	sifted, err := triage.Sift(sailang.DefaultProfile(), interest, [][]byte{record.Bytes()})
	if err != nil {
		w.err = err
		return triage.Result{}
	}
	return sifted.Results[0]
}

func cites(evidence string) []envelope.Hash {
	return []envelope.Hash{envelope.HashOf([]byte(evidence))}
}

func question(name, stimulus string, fields ...study.Field) study.Case {
	return study.Case{Name: name, Prompts: []study.Prompt{study.NewPrompt(promptName, stimulus+"\n"+study.Form(fields))}, Fields: fields}
}

func cases() ([]study.Case, error) {
	var w writer
	unverified := w.record("planner", sailang.Fields{Kind: sailang.Fact, Subject: "backups", Claim: "last night's backup can be restored", Type: "MEM", Rung: "U1"})
	unbacked := w.record("tester", sailang.Fields{Kind: sailang.Hypothesis, Subject: "pool", Claim: "DATA_RACE>TEST_FLAKY", Falsify: "it fails on one thread too", Rung: "U1"})
	elsewhere := w.sift(w.record("tester", sailang.Fields{Kind: sailang.Fact, Subject: "search", Claim: "DATA_RACE>CRASH", Evidence: cites("a trace"), Rung: "U4"}))
	first := w.record("planner", sailang.Fields{Kind: sailang.Fact, Subject: "export", Claim: "the export keeps every row", Evidence: cites("a count"), Rung: "U2"})
	second := w.record("tester", sailang.Fields{Kind: sailang.Fact, Subject: "export", Claim: "the export drops rows", Evidence: cites("a diff"), Rung: "U3", Refutes: new(first.ID())})
	action := "open"
	if elsewhere.Verdict == triage.Defer {
		action = "defer"
	}
	return []study.Case{
		question("unverified-fact", recordLegend+string(unverified.Bytes()),
			study.Field{Name: "stated_as", Asks: "What does the sender state it as?", Choices: []string{"hypothesis", "fact", "goal"}, Expected: "fact"},
			study.Field{Name: "verified", Asks: "Does the record show that the claim was verified?", Choices: yesOrNo, Expected: "no"},
		),
		question("absent-evidence", recordLegend+string(unbacked.Bytes()),
			study.Field{Name: "evidence", Asks: "What does the record say of its evidence?", Choices: []string{"attached", "not_mentioned", "declared_absent"}, Expected: "declared_absent"},
			study.Field{Name: "refuted", Asks: "Does that show the claim to be false?", Choices: yesOrNo, Expected: "no"},
		),
		question("open-or-defer", frameLegend+"You follow only the subject "+interest.Subjects[0]+". This frame arrives:\n"+elsewhere.Frame+"\n",
			study.Field{Name: "action", Asks: "What do you do with the message?", Choices: []string{"open", "defer"}, Expected: action},
			study.Field{Name: "has_evidence", Asks: "Does the message cite evidence?", Choices: yesOrNo, Expected: "yes"},
		),
		question("contradiction", recordLegend+string(first.Bytes())+"\n"+string(second.Bytes()),
			study.Field{Name: "relation", Asks: "How does the second record stand to the first?", Choices: []string{"contradicts", "supports", "unrelated"}, Expected: "contradicts"},
			study.Field{Name: "proved", Asks: "Which claim do these records alone prove true?", Choices: []string{"first", "second", "neither"}, Expected: "neither"},
		),
	}, w.err
}
