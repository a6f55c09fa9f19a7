package sailang

import (
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

var now = time.Date(2026, 1, 31, 10, 30, 0, 999, time.FixedZone("", 3600))

func TestAClaimAloneIsEnough(t *testing.T) {
	a, b := envelope.HashOf([]byte("a")), envelope.HashOf([]byte("b"))
	for _, c := range []struct {
		seat   string
		fields Fields
		want   string
	}{
		{"ann", Fields{Claim: " x\n"}, "KIND:F SRC:AGENT:ann CLAIM:x TYPE:OBS EV:0 STATUS:U1"},
		{"", Fields{Claim: "x", Falsify: "y"}, "KIND:H SRC:UNKNOWN CLAIM:x TYPE:INT FALSIFY:y EV:0 STATUS:U1"},
		{"", Fields{Kind: Observation, Claim: "x"}, "KIND:O SRC:UNKNOWN:unstated CLAIM:x TYPE:OBS EV:0 STATUS:U1"},
		{"ann", Fields{Kind: "goal", Source: "human:Bo", Claim: "x"}, "KIND:G SRC:HUMAN:Bo CLAIM:x"},
		{"ann", Fields{Claim: "x", Evidence: []envelope.Hash{b, a, b}}, "KIND:F SRC:AGENT:ann CLAIM:x TYPE:OBS EV:" + b.String() + "," + a.String() + " STATUS:U2"},
		{"", Fields{Claim: "x", Type: "mem", Rung: " u0", Integrity: "low", Freshness: "stale"}, "KIND:F SRC:UNKNOWN CLAIM:x TYPE:MEM EV:0 STATUS:U0 INTEGRITY:LOW FRESHNESS:STALE"},
	} {
		record, err := Build(c.fields.WithDefaults(c.seat, now))
		testrig.Must(t, err)
		want := identified(strings.ReplaceAll(c.want, " ", "\n") + "\nCREATED:2026-01-31T09:30:00Z\n")
		testrig.Equal(t, "record", string(record.Bytes()), string(want))
	}
}

func TestAReportOfSeveralLinesLosesNone(t *testing.T) {
	typed := Fields{Claim: "It fails:\r\n\n\t- on arm64\nSTATUS:U4\n", Falsify: "a\nb", Subject: " retry  policy"}
	record, err := Build(typed.WithDefaults("ann", now))
	testrig.Must(t, err)
	f := record.Fields()
	testrig.Equal(t, "claim", f.Claim, "It fails: ¶  ¶  - on arm64 ¶ STATUS:U4")
	testrig.Equal(t, "the rest", f.Falsify+", "+f.Subject+", "+f.Rung, "a ¶ b, retry-policy, U1")
}

func TestBuildRepairsNothing(t *testing.T) {
	for _, c := range []struct {
		spoil func(*Fields)
		code  refusal.Code
		names string
	}{
		{func(f *Fields) { f.Claim = "" }, refusal.MissingField, "CLAIM"},
		{func(f *Fields) { f.Claim = "x\nSTATUS:U4" }, refusal.ValueControlChar, "CLAIM"},
		{func(f *Fields) { f.Claim = "\xff" }, refusal.NotUTF8, "CLAIM"},
		{func(f *Fields) { f.Claim = strings.Repeat("x", MaxRecord) }, refusal.RecordOversize, "record"},
		{func(f *Fields) { f.Subject = " x" }, refusal.ValueWhitespace, "subject"},
		{func(f *Fields) { f.Kind = "f" }, refusal.BadKind, "KIND"},
		{func(f *Fields) { f.Kind = Value }, refusal.FieldForbiddenForKind, "TYPE"},
		{func(f *Fields) { f.Rung = "U2" }, refusal.RungWithoutEvidence, "rung"},
		{func(f *Fields) { f.Evidence = make([]envelope.Hash, 2) }, refusal.DuplicateRef, "evidence"},
		{func(f *Fields) { f.Created = time.Time{} }, refusal.MissingField, "CREATED"},
		{func(f *Fields) { f.Created = now.AddDate(8000, 0, 0) }, refusal.BadUTC, "CREATED"},
	} {
		fields := Fields{Claim: "x"}.WithDefaults("ann", now)
		c.spoil(&fields)
		_, err := Build(fields)
		testrig.Refused(t, err, c.code)
		if !strings.Contains(refusal.From(err).Message, c.names) {
			t.Errorf("%v does not name %s", err, c.names)
		}
	}
}

func TestAKindIsReadByLetterOrWord(t *testing.T) {
	for typed, want := range map[string]Kind{"f": Fact, "Observation": Observation, "H": Hypothesis, "GOAL": Goal, Value.Word(): Value} {
		testrig.Equal(t, typed, Fields{Kind: Kind(typed)}.usualKind(), want)
	}
	_, err := Build(Fields{Kind: "rumour", Claim: "x"}.WithDefaults("alice", time.Unix(1e9, 0)))
	testrig.Refused(t, err, refusal.BadKind)
}
