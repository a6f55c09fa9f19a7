package triage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
)

func FuzzDictionariesBatchesAndInterests(f *testing.F) {
	f.Add("N:1|D:0", "F|queue|U1|EV0|CRASH|-\n", "crash")
	f.Add("N:0|D:1", "DEF @1="+earlier.String()+"\r\n", earlier.Short())
	f.Add("", `{"version":"t-1","atoms":{"CRASH":{"wire":"CR","render":"it crashed"},"B":{"wire":"B","render":"b"}}}`, "CR")
	claim, err := sailang.Build(sailang.Fields{Subject: "queue", Claim: "RETRY>CRASH", Evidence: []envelope.Hash{earlier}}.WithDefaults("alice", time.Unix(1e9, 0).UTC()))
	testrig.Must(f, err)
	f.Add("", string(claim.Bytes()), "queue")
	written, err := WriteBatch(sailang.DefaultProfile(), []sailang.Record{claim}, true)
	testrig.Must(f, err)
	counts, body, _ := strings.Cut(strings.SplitN(string(written), "|", 3)[2], "\n")
	f.Add(counts, body, "retry")

	f.Fuzz(func(t *testing.T, counts, text, typed string) {
		profile := sailang.DefaultProfile()
		if loaded, err := sailang.LoadProfile([]byte(text)); testrig.Accepted(t, err) {
			for _, atom := range loaded.Atoms() {
				testrig.Equal(t, "the atom of a wire token", loaded.AtomOf(atom.Wire), atom.Name)
			}
			profile = loaded
		}
		one := []string{typed}
		for _, interest := range []sailang.Interest{{}, {Atoms: one}, {Noise: one}, {Subjects: one}, {Watched: one}} {
			_, refused := Sift(profile, interest, nil)
			if testrig.Accepted(t, refused) {
				testrig.Equal(t, "every payload has a verdict", sift(t, profile, interest, []byte(text))[0].Verdict != "", true)
			}
		}
		if record, err := sailang.Parse([]byte(text)); err == nil {
			if batch, err := WriteBatch(profile, []sailang.Record{record}, true); err == nil {
				read, err := SiftBatch(sailang.Interest{}, batch, profile)
				testrig.Must(t, err)
				testrig.Equal(t, "a record's frame and verdict", read.Results[0], sift(t, profile, sailang.Interest{}, []byte(text))[0])
			}
		}
		if read, err := SiftBatch(sailang.Interest{}, []byte(batchText(counts, text)), sailang.DefaultProfile()); err == nil {
			var body string
			for _, alias := range read.Aliases {
				body += fmt.Sprintf("DEF %s=%s\r\n", alias.Name, alias.Target)
			}
			for _, result := range read.Results {
				body += result.Frame + "\r\n"
			}
			again, err := SiftBatch(sailang.Interest{}, []byte(batchText(fmt.Sprintf("N:%d|D:%d", len(read.Results), len(read.Aliases)), body)), sailang.DefaultProfile())
			testrig.Must(t, err)
			testrig.Equal(t, "written back", slices.Equal(again.Results, read.Results), true)
		}
	})
}
