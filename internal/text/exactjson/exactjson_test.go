package exactjson

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type Place struct {
	Bag int64 `json:"bag"`
}

// sample has a field for each reader and each way of being left out.
type sample struct {
	Name string `json:"name"`
	Place
	Count  int             `json:"count,omitempty"`
	Seq    uint64          `json:"seq,omitempty"`
	Weight float64         `json:"weight,omitempty"`
	Flag   bool            `json:"flag,omitempty"`
	At     time.Time       `json:"at,omitzero"`
	Addr   netip.Addr      `json:"addr,omitzero"`
	Raw    json.RawMessage `json:"raw,omitempty"`
	Data   [][]byte        `json:"data,omitempty"`
	Vector []float32       `json:"vector,omitempty"`
	Inner  *struct {
		Words []string
		Note  string `json:"note,omitempty"`
	} `json:"inner,omitempty"`
	Pair   *[2]int `json:"pair,omitempty"`
	Next   *sample `json:"next,omitempty"`
	Hidden int     `json:"-"`
}

var exact = []string{
	`{"name":"","bag":0}`,
	`{"name":"a\n\u003cé","bag":-12,"count":1,"seq":18446744073709551615,"weight":0.5,"flag":true,"at":"2026-03-01T09:00:00Z","addr":"1::a",` +
		`"raw":{"a":[10,-1.5e3,"x\"\u00e9é",true,null,{}],"b":[]},"data":["YQ==","YWI=",""],"vector":[1,0.25],"inner":{"Words":["a","b"],"note":"c"}}`,
	`{"name":"a","bag":1,"inner":{"Words":[]}}`,
	`{"name":"\u2028\"","bag":1,"weight":1e-7,"at":"2026-03-01T09:00:00.5-03:30","data":[null],"vector":[-0,1e+21,0.000001],` +
		`"inner":{"Words":null},"pair":[1,2],"next":{"name":"","bag":0}}`,
}

// agree holds both directions to encoding/json, which wrote the logs of the first releases.
func agree(t *testing.T, text []byte) {
	var want sample
	errWant := json.Unmarshal(text, &want)
	again, errAgain := json.Marshal(want)
	got, ok := Decode[sample](text)
	if ok != (errWant == nil && errAgain == nil && bytes.Equal(again, text)) || ok && !reflect.DeepEqual(got, want) {
		t.Fatalf("Decode(%q) = %+v, %v; encoding/json reads %+v, %v, and writes %q", text, got, ok, want, errWant, again)
	}
	if got, err := Unmarshal[sample](text); (err == nil) != (errWant == nil) || !reflect.DeepEqual(got, want) {
		t.Fatalf("Unmarshal(%q) = %+v, %v; want %+v, %v", text, got, err, want, errWant)
	}
	want.Raw, want.Name = nil, string(text)
	again, errAgain = json.Marshal(want)
	if written, err := Encode(want); (err == nil) != (errAgain == nil) || !bytes.Equal(written, again) {
		t.Fatalf("Encode gives %q, %v; want %q, %v", written, err, again, errAgain)
	}
	copied, err := json.Marshal(json.RawMessage(text))
	compact := err == nil && bytes.Equal(copied, text)
	if written, err := Encode(json.RawMessage(text)); len(text) > 0 && compact != (err == nil && bytes.Equal(written, text)) {
		t.Fatalf("%q is copied as %q, %v; encoding/json gives %q", text, written, err, copied)
	}
}

func TestTheOneSpellingIsReadAndWrittenAgain(t *testing.T) {
	for _, text := range exact {
		value, ok := Decode[sample]([]byte(text))
		again, err := Encode(value)
		if !ok || string(again) != text {
			t.Errorf("%s: accepted is %v, and it is written as %s, %v", text, ok, again, err)
		}
	}
}

func TestATypeWithAMapIsNeverWritten(t *testing.T) {
	type loose struct {
		Inner *struct{ Counts map[string]int } `json:"inner,omitempty"`
	}
	if text, err := Encode(loose{}); err == nil {
		t.Errorf("it was written as %s", text)
	}
	got, err := Unmarshal[loose]([]byte(`{"inner":{"Counts":{"a":1}}}`))
	if err != nil || got.Inner.Counts["a"] != 1 {
		t.Errorf("Unmarshal gives %+v, %v", got, err)
	}
}

func TestEverySmallEditIsJudgedAsByEncodingJSON(t *testing.T) {
	edits := append(strings.Split("\"\\/ \n\r\x00\x7f\xff<&,:{}[]01-+.eEAbu=", ""), "", "\u2028", "null", `\u0061`, `\u003C`, `"count":0,`, `,"count":0`, `,"weight":-0`, `,"flag":false`,
		`,"at":"0001-01-01T00:00:00Z"`, `,"addr":""`, `,"raw":null`, `,"data":[]`, `,"data":[null]`, `,"inner":{}`, `\ufffd`, `\u0008`, `\ud83d\ude00`, "+00:00", "+24:00", `,"bag":1`, `,"Hidden":1`, "99999999999999999999")
	for _, text := range exact {
		for at := range len(text) + 1 {
			agree(t, []byte(text[:at]))
			for _, edit := range edits {
				agree(t, []byte(text[:at]+edit+text[at:]))
				agree(t, []byte(text[:at]+edit+text[min(at+1, len(text)):]))
			}
		}
	}
	agree(t, []byte(`{"name":"a"}`))
	agree(t, []byte(`{"bag":1,"name":"a"}`))
	for _, depth := range []int{maxDepth - 1, maxDepth} {
		agree(t, []byte(`{"name":"a","bag":1,"raw":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`))
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range exact {
		f.Add([]byte(text))
	}
	f.Fuzz(agree)
}
