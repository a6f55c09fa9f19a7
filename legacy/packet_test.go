package legacy

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestWhateverIsBuiltParsesBackToItsFields(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", " ", ":", ",", "0", "\t", "\x1b[2J", "\u2028", "\ufeff", "\ufffd", "e\u0301", "語", "%s", "ENTRY_END"}
	text := func() (s string) {
		for range 1 + r.IntN(30) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		at := time.Unix(r.Int64N(1<<37), r.Int64N(1e9)).In(time.FixedZone("", r.IntN(24)*1800))
		given := Fields{Subject: strconv.FormatUint(r.Uint64(), 36) + "-", Scope: text(), Created: at}
		for name, section := range given.sections {
			section.Text = text()
			for n := r.IntN(8); n > 0 || name != watch && section.Evidence == nil; n-- {
				section.Evidence = append(section.Evidence, envelope.Hash{byte(r.IntN(6) * 50)})
			}
		}
		want := given
		want.Created = time.Unix(at.Unix(), 0).UTC()
		for _, section := range want.sections {
			section.Evidence = slices.Compact(slices.SortedFunc(slices.Values(section.Evidence), compareHashes))
		}
		built := build(t, given)
		parsed, err := Parse(built.Bytes())
		testrig.Must(t, err)
		if !reflect.DeepEqual(parsed.Fields(), want) || !reflect.DeepEqual(parsed, built) {
			t.Fatalf("got %+v, want %+v", parsed.Fields(), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	fields := sample()
	f.Add(build(f, fields).Bytes())
	fields.Watch.Evidence = hashes("a", "b", "c")
	f.Add(build(f, fields).Bytes())
	f.Add([]byte("LEG1\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		packet, err := Parse(data)
		if err == nil {
			testrig.Equal(t, "rebuilt", string(build(t, packet.Fields()).Bytes()), string(data))
			return
		}
		var refused *refusal.Error
		if !errors.As(err, &refused) || !strings.HasPrefix(string(refused.Code), "LEGACY_") || refused.Hint == "" {
			t.Fatalf("got %v, want a refusal with a hint", err)
		}
	})
}

func TestARefusalNamesTheCauseAndQuotesNothing(t *testing.T) {
	good := string(build(t, sample()).Bytes())
	swap := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	low, high := envelope.Hash{1}.String(), envelope.Hash{2}.String()
	for _, c := range []struct {
		text  string
		code  refusal.Code
		cause string
	}{
		{"", refusal.LegacyNoncanonical, "empty"},
		{"\ufeff" + good, refusal.LegacyNoncanonical, "BOM"},
		{"\xff\xfeL\x00", refusal.LegacyNoncanonical, "UTF-16"},
		{"\xff\xfe\n", refusal.LegacyBadUTF8, "line 1 "},
		{strings.ReplaceAll(good, "\n", "\r\n"), refusal.LegacyNoncanonical, "line 1 ends in CRLF"},
		{swap("staging", "private\rprivate"), refusal.LegacyNoncanonical, "line 3 holds a carriage return"},
		{swap("staging", "private\x00"), refusal.LegacyNoncanonical, "line 3 holds a NUL"},
		{strings.TrimSuffix(good, "\n"), refusal.LegacyNoncanonical, "line 13,"},
		{swap("staging", "private\xed\xa0\x80"), refusal.LegacyBadUTF8, "line 3 "},
		{"private\n", refusal.LegacyBadFormat, "line 1 "},
		{"LEG1\n", refusal.LegacyFieldSet, "SUBJECT belongs on line 2"},
		{swap("staging", "staging\nprivate"), refusal.LegacyFieldSet, "WHAT_WORKED belongs on line 4"},
		{good + "\n", refusal.LegacyFieldSet, "nothing may follow CREATED"},
		{swap("WATCH_NEXT:", "private:"), refusal.LegacyUnknownField, "line 10 "},
		{swap("dns-cache", "private!"), refusal.LegacyBadSubject, "character 8 of SUBJECT on line 2"},
		{swap(":0\n", ":"+low+",private\n"), refusal.LegacyBadEvidenceRef, "item 2 of WATCH_NEXT_EVIDENCE on line 11"},
		{swap(":0\n", ":"+high+","+low+","+high+"\n"), refusal.LegacyDuplicateEvidence, "line 11"},
		{swap(unverified, "private"), refusal.LegacyBadWatchStatus, "line 12"},
		{swap("00Z", "00.0Z"), refusal.LegacyBadCreated, "line 13"},
		{swap("2026-", "0999-"), refusal.LegacyBadCreated, "line 13"},
	} {
		_, err := Parse([]byte(c.text))
		testrig.Refused(t, err, c.code)
		if !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want it to say %q and quote nothing", err, c.cause)
		}
	}
}

func TestBuildRefusesWhatNoPacketCanSay(t *testing.T) {
	many := make([]envelope.Hash, maxEvidence+1)
	for i := range many {
		many[i][0] = byte(i)
	}
	full := Section{strings.Repeat("x", maxValue), many[:maxEvidence]}
	for code, spoil := range map[refusal.Code]func(*Fields){
		refusal.LegacyEmptyField:       func(f *Fields) { f.Watch.Text = "" },
		refusal.LegacyMultilineField:   func(f *Fields) { f.Scope = full.Text + "\n" },
		refusal.LegacyBadUTF8:          func(f *Fields) { f.Worked.Text = "\xff" },
		refusal.LegacyBadSubject:       func(f *Fields) { f.Subject = "DNS" },
		refusal.LegacyEvidenceRequired: func(f *Fields) { f.Misleading.Evidence = nil },
		refusal.LegacyFieldOversize:    func(f *Fields) { f.Failed.Evidence = many },
		refusal.LegacyBadCreated:       func(f *Fields) { f.Created = time.Time{} },
		refusal.LegacyPacketOversize:   func(f *Fields) { *f = Fields{f.Subject, full.Text, full, full, full, full, noon} },
	} {
		f := sample()
		spoil(&f)
		_, err := Build(f)
		testrig.Refused(t, err, code)
	}
}

func TestAPacketSharesNoEvidenceWithItsCaller(t *testing.T) {
	f := sample()
	packet := build(t, f)
	f.Worked.Evidence[0] = envelope.Hash{}
	packet.Fields().Worked.Evidence[0] = envelope.Hash{}
	testrig.Equal(t, "evidence", packet.Fields().Worked.Evidence[0], sample().Worked.Evidence[0])
}

func TestCitationsSayOnlyWhetherEvidenceWasFound(t *testing.T) {
	packet, refs := build(t, sample()), hashes("a", "b")
	got := packet.Citations(func(ref envelope.Hash) bool { return ref == refs[0] })
	want := []Citation{{"WHAT_WORKED", refs[0], Resolved}, {"WHAT_FAILED", refs[1], Unresolved}, {"WHAT_LOOKED_RIGHT_BUT_WAS_WRONG", refs[0], Resolved}}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	testrig.Equal(t, "without a resolver", packet.Citations(nil)[1], Citation{"WHAT_FAILED", refs[1], Referenced})
}

func TestTheSpecificationsExampleParses(t *testing.T) {
	example := strings.Split(string(testrig.Read(t, testrig.Repository("spec/legacy.md"))), "```\n")[1]
	packet, err := Parse([]byte(example))
	testrig.Must(t, err)
	testrig.Equal(t, "id", packet.ID(), build(t, sample()).ID())
}
