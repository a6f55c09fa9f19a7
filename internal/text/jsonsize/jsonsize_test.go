package jsonsize

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAListMayReachItsLimitButNotPassIt(t *testing.T) {
	list := func(items int) []byte { return []byte(`{"a":[` + strings.Repeat("{},", items-1) + `{}]}`) }
	testrig.Equal(t, "at the limit", Fits(list(MaxList)), true)
	testrig.Equal(t, "past it", Fits(list(MaxList+1)), false)
}

func FuzzSizeIsWhatADecoderFinds(f *testing.F) {
	for _, seed := range []string{`{"a,[":[1,"\\",{},"\"]",[]],"b":null}`, `]],"`, `7`, `[{"a":{}},[{}],"{"]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := Of(text)
		if !json.Valid(text) {
			return
		}
		var want Size
		var measure func(*json.Decoder, bool)
		measure = func(d *json.Decoder, inObject bool) {
			token, err := d.Token()
			testrig.Must(t, err)
			if token != json.Delim('[') && token != json.Delim('{') {
				return
			}
			if token == json.Delim('{') && !inObject {
				want.Records++
				inObject = true
			}
			items := 0
			for ; d.More(); items++ {
				if measure(d, inObject); token == json.Delim('{') {
					measure(d, inObject)
				}
			}
			measure(d, inObject) // the closing bracket
			want = Size{want.Items + max(1, items), max(want.Longest, items, 1), want.Records}
		}
		d := json.NewDecoder(bytes.NewReader(text))
		d.UseNumber()
		measure(d, false)
		testrig.Equal(t, "size", got, want)
	})
}
