package triage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func batchText(counts, body string) string {
	return fmt.Sprintf("SAIB4|P:%s|%s\n%s", sailang.DefaultProfile().ID(), counts, body)
}

// frameLine returns a frame of that many code points, and its line end.
func frameLine(size int) string {
	const rest = "|U1|EV0|CRASH|-"
	return "F|" + strings.Repeat("é", size-len("F|"+rest)) + rest + "\n"
}

func TestABatchMayReachItsLimitsButNotPassThem(t *testing.T) {
	head := batchText("N:128|D:0", strings.Repeat(frameLine(maxLine), 127))
	left := maxBatch - len([]rune(head)) - 1
	sifted, err := SiftBatch(sailang.Interest{}, []byte(strings.ReplaceAll(head+frameLine(left), "\n", "\r\n")), sailang.DefaultProfile())
	testrig.Must(t, err)
	testrig.Equal(t, "frames", len(sifted.Results), 128)
	_, err = SiftBatch(sailang.Interest{}, []byte(head+frameLine(left+1)), sailang.DefaultProfile())
	refusedAs(t, err, BatchOversize)
}

func TestABadBatchIsRefusedWithoutQuotingIt(t *testing.T) {
	const good = "F|PRIVATE|U1|EV0|CRASH|-\n"
	alias := "DEF @1=" + earlier.String() + "\n"
	for text, code := range map[string]refusal.Code{
		batchText("N:"+strings.Repeat("9", 30)+"|D:0", good):    refusal.BatchTooManyFrames,
		batchText(fmt.Sprint("N:1|D:", maxDefinitions+1), good): BatchTooManyDefinitions,
		batchText("N:0|D:2", alias+alias):                       DuplicateAlias,
		batchText("N:+1|D:0", good):                             BadBatch,
		batchText("N:5|D:0", frameLine(maxLine+1)):              BatchLineOversize,
		batchText("N:1|D:0", "F|PRIVATE|U1|EV0|CRASH|R"):        BadBatch,
		batchText("N:1|D:0", "F|PRIVATE\xff|U1|EV0|?|-\n"):      BadBatch,
		batchText("N:0|D:1", "DEF @1=PRIVATE\n"):                BadAliasDef,
		batchText("N:1|D:0", "F|-|U1|EV0|PRIVATE>=|-\n"):        BadFrame,
		batchText("N:1|D:0", "F|-|U1|EV0|HEARTBEAT|PRIVATE\n"):  BadFrame,
		batchText("N:2|D:0", "F|-|U1|EV0|HEARTBEAT|-\n\n"):      BadFrame,
		batchText("N:1|D:0", "F|PRIVATE|U1|EV0|HEARTBEAT|-\n"):  NonCanonicalEncoding,
	} {
		_, err := SiftBatch(sailang.Interest{}, []byte(text), sailang.DefaultProfile())
		refusedAs(t, err, code)
		testrig.Equal(t, "quotes the batch", strings.Contains(err.Error(), "PRIVATE"), false)
	}
}

func TestABatchBringsNoProfileOfItsOwn(t *testing.T) {
	empty := batchText("N:0|D:0", "")
	_, err := SiftBatch(sailang.Interest{}, []byte(empty))
	refusedAs(t, err, ProfileNotAccepted)
	for id, code := range map[string]refusal.Code{earlier.String(): ProfileMismatch, "ours": BadProfileID} {
		_, err := readBatch(sailang.DefaultProfile(), []byte(strings.Replace(empty, sailang.DefaultProfile().ID().String(), id, 1)))
		refusedAs(t, err, code)
	}
}

func TestNoBatchIsWrittenThatAReaderWouldRefuse(t *testing.T) {
	long := record(t, sailang.Fields{Claim: "CRASH", Subject: strings.Repeat("a", maxLine)})
	_, err := WriteBatch(sailang.DefaultProfile(), []sailang.Record{long}, true)
	refusedAs(t, err, BatchLineOversize)
	_, err = WriteBatch(sailang.DefaultProfile(), []sailang.Record{{}}, true)
	refusedAs(t, err, BadFrame)
}
