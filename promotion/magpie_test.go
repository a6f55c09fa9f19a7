package promotion

import (
	"encoding/json"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/internal/magpie"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

func TestMagpieVectors(t *testing.T) {
	type vector struct {
		ID, File, Key string
		Expected      json.RawMessage
	}
	for _, v := range testrig.Lines[vector](t, testrig.Vector(t, "magpie/cases.jsonl")) {
		t.Run(v.ID, func(t *testing.T) {
			result, events := VerifyMagpie(testrig.Vector(t, "magpie/"+v.File), v.Key)
			got, err := json.Marshal(result)
			testrig.Must(t, err)
			testrig.Equal(t, "result", string(got), string(v.Expected))
			testrig.Equal(t, "events", len(events), len(result.Hashes))
			if result.Verdict == MagpieReject {
				testrig.Refused(t, result.Err(), refusal.HistoryRejected)
				return
			}
			testrig.Must(t, result.Err())
			var chain magpie.Chain
			rawjson.DecodeHex(chain.Key[:], v.Key)
			for _, event := range events {
				hash, fault := chain.Next(event.Line)
				testrig.Equal(t, "fault", fault, "")
				_, err := magpie.Read(event.Line)
				testrig.Must(t, err)
				testrig.Equal(t, "hash", hash, event.Hash)
				chain.Count, chain.Tip = event.Seq+1, hash
			}
		})
	}
}
