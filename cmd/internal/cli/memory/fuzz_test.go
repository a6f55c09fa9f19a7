package memory

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/decision"
)

func FuzzSegmentsAndVectors(f *testing.F) {
	f.Add("one\ntwo\nthree", "1-2:user_intent,3=assistant-proposal", false)
	f.Add("é", "1-2:user_intent", true)
	f.Add("", "[0.12, -5e-3]", false)
	f.Fuzz(func(t *testing.T, source, typed string, inBytes bool) {
		if segments, err := segmentsOf([]byte(source), strings.Split(typed, ","), inBytes); testrig.Accepted(t, err) &&
			testrig.Accepted(t, decision.Map{Length: len(source), Segments: segments}.Check()) {
			end := 0
			for _, s := range segments {
				testrig.Equal(t, "segments follow each other", s.Start == end && s.End > s.Start, true)
				end = s.End
			}
			testrig.Equal(t, "they end with the source", end, len(source))
		}
		if !strings.HasPrefix(typed, "[") {
			return // it would name a file
		}
		if vector, err := new(app).vector(typed); testrig.Accepted(t, err) {
			written, err := json.Marshal(vector)
			testrig.Must(t, err)
			again, err := new(app).vector(string(written))
			testrig.Equal(t, "a vector, written back", err == nil && len(vector) > 0 && slices.Equal(again, vector), true)
		}
	})
}
