package triage

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// theirs returns SAIMAIL's dictionary under both frame versions, by the names that the vectors use.
func theirs(t *testing.T) map[string]sailang.Profile {
	t.Helper()
	file := testrig.Vector(t, "sailang/dictionary-v1.json")
	current, err := sailang.LoadProfile(file)
	testrig.Must(t, err)
	older, err := sailang.LoadProfileVersion(file, "1", 3)
	testrig.Must(t, err)
	return map[string]sailang.Profile{"v4": current, "v3": older}
}

func cases[T any](t *testing.T, name string) []T {
	t.Helper()
	return testrig.Lines[T](t, testrig.Vector(t, "sailang/"+name))
}

func parseAll(t *testing.T, texts ...string) (records []sailang.Record) {
	t.Helper()
	for _, text := range texts {
		record, err := sailang.Parse([]byte(text))
		testrig.Must(t, err)
		records = append(records, record)
	}
	return records
}

func TestProfileVectors(t *testing.T) {
	want := testrig.Decode[map[string]struct{ ID envelope.Hash }](t, testrig.Vector(t, "sailang/profiles.json"))
	for name, p := range theirs(t) {
		testrig.Equal(t, name, p.ID(), want[name].ID)
	}
}

func TestDictionaryVectors(t *testing.T) {
	for _, v := range cases[struct {
		Name    string
		OK      bool
		Code    refusal.Code
		Input   []byte        `json:"input_b64"`
		Version string        `json:"dictionary_version"`
		Frames  int           `json:"frame_version,string"`
		ID      envelope.Hash `json:"profile_id"`
	}](t, "dictionaries.jsonl") {
		t.Run(v.Name, func(t *testing.T) {
			p, err := sailang.LoadProfileVersion(v.Input, v.Version, v.Frames)
			if !v.OK {
				testrig.Refused(t, err, v.Code)
				return
			}
			testrig.Must(t, err)
			testrig.Equal(t, "id", p.ID(), v.ID)
		})
	}
}

func TestFrameVectors(t *testing.T) {
	profiles := theirs(t)
	for _, v := range cases[struct {
		Name, Frame string
		OK          bool
		Input       []byte `json:"input_b64"`
		Older       string `json:"frame_v3"`
	}](t, "records.jsonl") {
		t.Run(v.Name, func(t *testing.T) {
			if !v.OK {
				testrig.Equal(t, "result", sift(t, profiles["v4"], sailang.Interest{}, v.Input)[0], Result{"", OpenR2, NotARecord})
				return
			}
			fields := parseAll(t, string(v.Input))[0].Fields()
			testrig.Equal(t, "v4", frameOf(profiles["v4"], fields, nil).String(), v.Frame)
			if text, err := WriteBatch(profiles["v4"], parseAll(t, string(v.Input)), true); err == nil {
				b, err := readBatch(profiles["v4"], text)
				testrig.Must(t, err)
				want := b.views[0].view()
				want.about = fields.Subject
				if got := viewOf(profiles["v4"], fields, newAliases()); !reflect.DeepEqual(got, want) {
					t.Errorf("the record gives %+v, and its frame %+v", got, want)
				}
			}
			testrig.Equal(t, "v3", frameOf(profiles["v3"], fields, nil).String(), v.Older)
		})
	}
}

func TestBatchVectors(t *testing.T) {
	profiles := theirs(t)
	for _, v := range cases[struct {
		Name, Batch string
		OK          bool
		Code        refusal.Code
		Accept      []string
		Views       []any
		Build       *struct {
			Profile string
			Aliases bool `json:"with_aliases"`
			Records []string
		}
	}](t, "batches.jsonl") {
		t.Run(v.Name, func(t *testing.T) {
			var accepted []sailang.Profile
			for _, name := range v.Accept {
				accepted = append(accepted, profiles[name])
			}
			b, err := readAccepted([]byte(v.Batch), accepted)
			if !v.OK {
				refusedAs(t, err, v.Code)
				return
			}
			testrig.Must(t, err)
			testrig.Equal(t, "views", len(b.views), len(v.Views))
			for i, want := range v.Views {
				if got := describe(t, b.profile, b.views[i]); !reflect.DeepEqual(got, want) {
					t.Fatalf("view %d:\n got %v\nwant %v", i, got, want)
				}
			}
			if v.Build != nil {
				text, err := WriteBatch(profiles[v.Build.Profile], parseAll(t, v.Build.Records...), v.Build.Aliases)
				testrig.Must(t, err)
				testrig.Equal(t, "written", string(text), v.Batch)
			}
		})
	}
}

// describe puts a view in the JSON form that the vectors use.
func describe(t *testing.T, p sailang.Profile, v decoded) any {
	t.Helper()
	when := func(present bool, value any) any {
		if present {
			return value
		}
		return nil
	}
	targets := [][]string{}
	for _, r := range v.relations {
		targets = append(targets, []string{string(r.letter), r.target.String()})
	}
	states := map[evidence]string{attached: "ATTACHED", noneCited: "EXPLICITLY_ABSENT", notApplicable: "NOT_APPLICABLE"}
	compares, readable := v.shape.operator != "", v.claim != unknown
	text, err := json.Marshal(map[string]any{
		"profile_id": p.ID(), "kind": v.kind, "status": when(v.status != absent, v.status),
		"subject": when(v.about != "", v.about), "subject_open_record": v.subject == unknown,
		"evidence_state": "EVIDENCE_" + states[v.evidence], "has_evidence": when(v.evidence != notApplicable, v.evidence == attached),
		"claim_open_record": !readable, "claim_token": when(readable, v.claim),
		"claim_shape": cmp.Or(when(compares, "comparison"), when(readable, "chain")),
		"claim_atoms": append([]string{}, v.atoms...), "claim_unknown_wires": append([]string{}, v.unknownWires...),
		"claim_operator": when(compares, v.shape.operator), "claim_value": when(compares, v.shape.value),
		"refutes": v.refutes, "supports": v.supports, "conflict": v.conflict, "falsifiable": v.falsifiable,
		"relation_targets": targets, "unresolved_aliases": append([]string{}, v.unresolved...),
	})
	testrig.Must(t, err)
	return testrig.Decode[any](t, text)
}

type selectorCase struct {
	Name, Batch, Record string
	Interest            sailang.Interest
	Verdict             Attention
	Rule                Rule
}

// These give the selector its sets unchecked, as some hold names that an Interest may not.
func TestSelectorVectors(t *testing.T) {
	profiles := theirs(t)
	setOf := func(members []string) set {
		s := set{}
		for _, member := range members {
			s[strings.TrimPrefix(member, "sha256:")] = true
		}
		return s
	}
	for _, v := range cases[selectorCase](t, "selector.jsonl") {
		t.Run(v.Name, func(t *testing.T) {
			b, err := readAccepted([]byte(v.Batch), []sailang.Profile{profiles["v4"], profiles["v3"]})
			testrig.Must(t, err)
			in := v.Interest
			verdict, rule := selector{setOf(in.Atoms), setOf(in.Noise), setOf(in.Subjects), setOf(in.Watched)}.judge(b.views[0].view())
			testrig.Equal(t, "verdict", verdict, v.Verdict)
			testrig.Equal(t, "rule", rule, v.Rule)
		})
	}
}

func TestCorpusVectors(t *testing.T) {
	p := theirs(t)["v4"]
	var records []string
	for _, v := range cases[selectorCase](t, "selector_corpus.jsonl") {
		records = append(records, v.Record)
		t.Run(v.Name, func(t *testing.T) {
			lines := strings.Split(v.Batch, "\n")
			want := Result{lines[len(lines)-2], v.Verdict, v.Rule}
			testrig.Equal(t, "from the record", sift(t, p, v.Interest, []byte(v.Record))[0], want)
			sifted, err := SiftBatch(v.Interest, []byte(v.Batch), p)
			testrig.Must(t, err)
			testrig.Equal(t, "from the batch", sifted.Results[0], want)
		})
	}
	text, err := WriteBatch(p, parseAll(t, records...), true)
	testrig.Must(t, err)
	testrig.Equal(t, "as one batch", string(text), string(testrig.Vector(t, "sailang/selector_corpus.saib")))
}
