package triage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

var earlier = envelope.HashOf([]byte("an earlier record"))

func record(t *testing.T, f sailang.Fields) sailang.Record {
	t.Helper()
	r, err := sailang.Build(f.WithDefaults("alice", time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)))
	testrig.Must(t, err)
	return r
}

func sift(t *testing.T, p sailang.Profile, in sailang.Interest, payloads ...[]byte) []Result {
	t.Helper()
	sifted, err := Sift(p, in, payloads)
	testrig.Must(t, err)
	testrig.Equal(t, "results", len(sifted.Results), len(payloads))
	return sifted.Results
}

func TestSiftJudgesEachPayloadOnItsOwn(t *testing.T) {
	other := envelope.HashOf(nil)
	long := "LATENCY=" + strings.Repeat("9", maxLine)
	in := sailang.Interest{
		Atoms: []string{" test-failed"}, Noise: []string{"Heartbeat"}, Subjects: []string{"pool", "a|b", "-"},
		Watched: []string{strings.ToUpper(earlier.Short())},
	}
	table := []struct {
		record sailang.Fields
		want   Result
	}{
		{sailang.Fields{Claim: "HEARTBEAT"}, Result{"F|-|U1|EV0|BEAT|-", Ignore, "R4-NOISE"}},
		{sailang.Fields{Claim: "HEARTBEAT>MERGED"}, Result{"F|-|U1|EV0|BEAT>MERGED|-", Defer, "R5-NOT-NOW"}},
		{sailang.Fields{Claim: "TEST_FAILED=3", Evidence: []envelope.Hash{other}}, Result{"F|-|U2|EV+|TESTFAIL=3|-", OpenR3, "R7-ACTIONABLE"}},
		{sailang.Fields{Claim: "FIXED", Subject: "pool", Conflicts: &other}, Result{"F|pool|U1|EV0|FIXED|C@1", OpenR3, "R6-CONTRADICTION"}},
		{sailang.Fields{Claim: "HEARTBEAT", Supports: &earlier}, Result{"F|-|U1|EV0|BEAT|S@2", OpenR3, "R0-WATCHED"}},
		{sailang.Fields{Claim: "HEARTBEAT>MELTDOWN"}, Result{"F|-|U1|EV0|BEAT>MELTDOWN|-", OpenR2, "R2-UNKNOWN"}},
		{sailang.Fields{Claim: "ship it", Kind: sailang.Goal}, Result{"G|-|-|EV-|?|-", OpenR2, "R3-OPEN-RECORD"}},
		// What a frame would misstate or cannot hold.
		{sailang.Fields{Claim: "BEAT"}, Result{"F|-|U1|EV0|?|-", OpenR2, "R3-OPEN-RECORD"}},
		{sailang.Fields{Claim: "HEARTBEAT", Subject: "a|b"}, Result{"F|?|U1|EV0|BEAT|-", OpenR2, "R8-RELEVANT"}},
		{sailang.Fields{Claim: "HEARTBEAT", Subject: "-"}, Result{"F|?|U1|EV0|BEAT|-", OpenR2, "R8-RELEVANT"}},
		{sailang.Fields{Claim: long}, Result{"F|?|U1|EV0|?|-", OpenR2, "R3-OPEN-RECORD"}},
		{sailang.Fields{Claim: long, Refutes: &earlier}, Result{"F|?|U1|EV0|?|R@2", OpenR3, "R0-WATCHED"}},
	}
	payloads := [][]byte{nil, []byte("HEARTBEAT"), make([]byte, sailang.MaxRecord+1)}
	want := slices.Repeat([]Result{{"", OpenR2, NotARecord}}, len(payloads))
	for _, c := range table {
		payloads, want = append(payloads, record(t, c.record).Bytes()), append(want, c.want)
	}
	sifted, err := Sift(sailang.DefaultProfile(), in, payloads)
	testrig.Must(t, err)
	for i := range want {
		testrig.Equal(t, fmt.Sprint("payload ", i), sifted.Results[i], want[i])
	}
	testrig.Equal(t, "aliases", fmt.Sprint(sifted.Aliases), fmt.Sprint([]sailang.Alias{{Name: "@1", Target: other}, {Name: "@2", Target: earlier}}))
}

func TestAWireTokenThatIsAnotherAtomIsOpened(t *testing.T) {
	p, err := sailang.LoadProfile([]byte(`{"version":"x","atoms":{"A":{"wire":"B","render":"a"},"B":{"wire":"C","render":"b"}}}`))
	testrig.Must(t, err)
	got := sift(t, p, sailang.Interest{Noise: []string{"A", "B"}}, record(t, sailang.Fields{Claim: "A"}).Bytes())
	testrig.Equal(t, "result", got[0], Result{"F|?|U1|EV0|?|-", OpenR2, "R3-OPEN-RECORD"})
}

func TestOnlyAClaimThatWasReadWholeIsTurnedAway(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"HEARTBEAT", "BEAT", "PROGRESS", "heartbeat", "X", ">", ">", "=", "|", "?", " x"})
	noise := []string{"HEARTBEAT", "PROGRESS"}
	rapid.Check(t, func(r *rapid.T) {
		claim := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(r, "claim"), "")
		left, value, compares := strings.Cut(claim, "=")
		named := strings.Split(left, ">")
		if compares {
			named = []string{strings.TrimSuffix(left, ">")}
		}
		readable := !slices.ContainsFunc(named, func(name string) bool { return !slices.Contains(noise, name) }) &&
			(!compares || value != "" && !strings.ContainsAny(value, " |"))
		want := map[bool]Attention{true: Ignore, false: OpenR2}[readable]
		if got := sift(t, sailang.DefaultProfile(), sailang.Interest{Noise: noise}, record(t, sailang.Fields{Claim: claim}).Bytes())[0]; got.Verdict != want {
			r.Fatalf("got %v, want %s", got, want)
		}
	})
}

func TestAnInterestThatCannotMatchIsRefused(t *testing.T) {
	for _, c := range []struct {
		in   sailang.Interest
		code refusal.Code
		hint string
	}{
		{sailang.Interest{Atoms: []string{"regresion"}}, refusal.UnknownAtom, "Nearest names: REGRESSION"},
		{sailang.Interest{Atoms: []string{"test"}}, refusal.UnknownAtom, "Nearest names: TEST_"},
		{sailang.Interest{Noise: []string{"beat"}}, refusal.UnknownAtom, "spell HEARTBEAT"},
		{sailang.Interest{Subjects: []string{"two words"}}, refusal.BadInterest, "one word"},
		{sailang.Interest{Subjects: []string{""}}, refusal.BadInterest, "one word"},
		{sailang.Interest{Watched: []string{"abc"}}, refusal.BadInterest, "ID line"},
		{sailang.Interest{Subjects: []string{strings.Repeat("a", maxEntry+1)}}, refusal.BadInterest, "limits"},
		{sailang.Interest{Atoms: slices.Repeat([]string{"CRASH"}, maxEntries+1)}, refusal.BadInterest, "limits"},
	} {
		_, err := Sift(sailang.DefaultProfile(), c.in, nil)
		testrig.Refused(t, err, c.code)
		if hint := refusal.From(err).Hint; !strings.Contains(hint, c.hint) {
			t.Errorf("the hint %q lacks %q", hint, c.hint)
		}
	}
}

func TestSiftNeedsADictionaryAndABoundedList(t *testing.T) {
	_, err := Sift(sailang.Profile{}, sailang.Interest{}, nil)
	testrig.Refused(t, err, refusal.DictionaryMissing)
	_, err = Sift(sailang.DefaultProfile(), sailang.Interest{}, make([][]byte, maxFrames+1))
	testrig.Refused(t, err, refusal.BatchTooManyFrames)
}

func TestOnlyAChainsAtomsBecomeWords(t *testing.T) {
	for claim, want := range map[string]string{
		"DATA_RACE>MY_FLAG>CRASH": "data race > MY_FLAG > crash", "LATENCY>=250ms": "LATENCY>=250ms", "CRASH in init": "CRASH in init", "": "",
	} {
		testrig.Equal(t, claim, InWords(sailang.DefaultProfile(), claim), want)
	}
}
