package sailang

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

const plainFact = "KIND:F\nSRC:TEST:unit\nCLAIM:the pool leaks\nTYPE:OBS\nEV:0\nSTATUS:U1\nCREATED:2026-01-31T09:30:00Z\n"

// identified gives field lines their marker and a true id.
func identified(lines string) []byte {
	return fmt.Appendf(nil, "SAIL1\nID:%s\n%s", envelope.HashOf([]byte("SAIL1\n"+lines)), lines)
}

func edited(pairs ...string) []byte {
	return identified(strings.NewReplacer(pairs...).Replace(plainFact))
}

func TestVectors(t *testing.T) {
	type vector struct {
		Name      string
		OK        bool
		Code      refusal.Code
		Input     []byte `json:"input_b64"`
		ID        envelope.Hash
		Fields    map[string]string
		Canonical []byte `json:"canonical_b64"`
		Evidence  string `json:"evidence_state"`
	}
	for _, v := range testrig.Lines[vector](t, testrig.Vector(t, "sailang/records.jsonl")) {
		t.Run(v.Name, func(t *testing.T) {
			record, err := Parse(v.Input)
			if !v.OK {
				testrig.Refused(t, err, v.Code)
				if hint := refusal.From(err).Hint; strings.Contains(hint, "seal") || strings.Contains(hint, "send") {
					t.Fatalf("the hint is an envelope's: %s", hint)
				}
				return
			}
			testrig.Must(t, err)
			testrig.Equal(t, "id", record.ID(), v.ID)
			testrig.Equal(t, "bytes", string(record.Bytes()), string(v.Canonical))
			testrig.Equal(t, "evidence", record.EvidenceState(), v.Evidence)
			for field := keyKind; field < keyCount; field++ {
				testrig.Equal(t, keyNames[field], record.values[field], v.Fields[keyNames[field]])
			}
			testrig.Must(t, rebuilds(v.Input))
		})
	}
}

func TestTheEarlierRuleNamesTheRefusal(t *testing.T) {
	for _, c := range []struct {
		input   []byte
		code    refusal.Code
		message string
	}{
		{bytes.Repeat([]byte{0xff}, MaxRecord+1), refusal.RecordOversize, "over 262144"},
		{[]byte("SAIL1\n\rA\n\xff"), refusal.NotUTF8, "line 3"},
		{[]byte("SAIL1\r\r\n"), refusal.LoneCR, "line 1"},
		{[]byte("\n"), refusal.BadMarker, "line 1"},
		{append(edited(), '\n'), refusal.BlankLine, "line 10"},
		{edited("EV:0", "SRC:"), refusal.DuplicateField, "line 7"},
		{edited("EV:0", "SUBJ:"), refusal.FieldOrder, "SUBJ on line 7"},
		{edited("leaks", "leaks\x1f"), refusal.ValueWhitespace, "CLAIM on line 5"},
		{edited("KIND:F", "KIND:D", "CLAIM", "SUBJ"), refusal.MissingField, "CLAIM"},
		{edited("KIND:F", "KIND:O", "unit", "", "TYPE:OBS\n", ""), refusal.ObservationChannelMissing, "SRC on line 4"},
		{edited("TYPE:OBS", "FALSIFY:no"), refusal.MissingField, "TYPE"},
		{edited("KIND:F", "KIND:H", "EV:0", "FALSIFY:no\nEV:0", "U1", "U4"), refusal.RungAboveKindCeiling, "line 9"},
		{edited("EV:0", "EV:a,b,b"), refusal.DuplicateRef, "item 3 of EV on line 7"},
		{edited("EV:0", "EV:a", "U1", "U1\nINTEREST_REF:b,b"), refusal.BadRef, "EV on line 7"},
		{edited("U1", "U1\nINTEREST_REF:0"), refusal.BadRef, "INTEREST_REF"},
		{edited("U1", "U1\nINTEGRITY:high\nCON:0"), refusal.BadRef, "CON on line 10"},
		{edited("2026", "0000"), refusal.BadUTC, "CREATED on line 9"},
		{bytes.Replace(edited(), []byte("U1"), []byte("U0"), 1), refusal.IDMismatch, string(edited("U1", "U0")[9:80])},
	} {
		_, err := Parse(c.input)
		testrig.Refused(t, err, c.code)
		if !strings.Contains(err.Error(), c.message) {
			t.Errorf("%v does not say %q", err, c.message)
		}
	}
}

func TestARefusalRepeatsNothingOfItsInput(t *testing.T) {
	const private = "PRIVATE"
	inputs := [][]byte{[]byte(private), edited("EV:0", private), edited("EV:0", private+":1"), edited("EV:0", private+" :1")}
	for _, name := range keyNames {
		for _, value := range []string{private, private + " ", private + "\t.", private + " .", private + "," + private} {
			d := draft{values: values{keyID: envelope.Hash{}.String()}}
			for line := range strings.Lines(plainFact) {
				testrig.Must(t, d.readLine(1, strings.TrimSpace(line)))
			}
			d.values[slices.Index(keyNames[:], name)] = value
			inputs = append(inputs, d.values.encode())
		}
	}
	for _, input := range inputs {
		_, err := Parse(input)
		if refused := refusal.From(err); strings.Contains(refused.Message+refused.Hint, private) {
			t.Errorf("%+v", refused)
		}
	}
}

// rebuilds reports an input that parses, but that its fields or its bytes do not give back.
func rebuilds(input []byte) error {
	record, refused := Parse(input)
	if refused == nil {
		if built, err := Build(record.Fields()); err != nil || built != record {
			return fmt.Errorf("%q was built as %q: %w", input, built.Bytes(), err)
		}
		if again, err := Parse(record.Bytes()); err != nil || again != record {
			return fmt.Errorf("%q was read again as %q: %w", input, again.Bytes(), err)
		}
	}
	return nil
}

func TestWhateverParsesRebuildsToTheSameID(t *testing.T) {
	one, two := envelope.HashOf([]byte("1")).String(), envelope.HashOf([]byte("2")).String()
	texts := []string{"a", "a:b", "0", "é\u200d|x"}
	times := []string{"0001-01-01T00:00:00Z", "2024-02-29T23:59:59Z", "9999-12-31T00:00:00Z"}
	hashes := []string{one, envelope.Hash{}.String()}
	choices := [keyCount][]string{
		keySource: {"FS", "FS:", "NET:a: b"}, keySubject: texts, keyClaim: texts, keyType: types, keyFalsify: texts,
		keyEvidence: {"0", one, two + "," + one}, keyRung: rungs, keyDirectness: grades, keyIndependence: grades,
		keyIntegrity: grades, keyFreshness: {"STALE", times[0]}, keyInterest: {one, one + "," + two},
		keyConflicts: hashes, keyRefutes: hashes, keySupports: hashes, keyCreated: times,
	}
	parsed := 0
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(slices.Sorted(maps.Keys(kindWords))).Draw(t, "kind")
		lines := "KIND:" + string(kind) + "\n"
		for field := keySource; field < keyCount; field++ {
			needed := kind.requires(field) || field == keySource || field == keyClaim || field == keyCreated
			if needed || kind.allows(field) && rapid.Bool().Draw(t, "present") {
				lines += keyNames[field] + ":" + rapid.SampledFrom(choices[field]).Draw(t, keyNames[field]) + "\n"
			}
		}
		if _, err := Parse(identified(lines)); err == nil {
			parsed++
		}
		if err := rebuilds(identified(lines)); err != nil {
			t.Fatal(err)
		}
	})
	testrig.Equal(t, "some parsed", parsed > 0, true)
}

func FuzzParse(f *testing.F) {
	f.Add(plainFact)
	f.Add("KIND:G\nSRC:HUMAN\nSUBJ:pool\nCLAIM:no leaks\nCREATED:0001-01-01T00:00:00Z\n")
	f.Fuzz(func(t *testing.T, lines string) {
		testrig.Must(t, rebuilds([]byte(lines)))
		testrig.Must(t, rebuilds(identified(lines)))
	})
}
