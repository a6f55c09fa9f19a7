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
	Other  map[string]int `json:"other,omitempty"`
	Hidden int            `json:"-"`
}

var exact = []string{
	`{"name":"","bag":0}`,
	`{"name":"a\n\u003cé","bag":-12,"count":1,"seq":18446744073709551615,"weight":0.5,"flag":true,"at":"2026-03-01T09:00:00Z","addr":"1::a",` +
		`"raw":{"a":[10,-1.5e3,"x\"\u00e9é",true,null,{}],"b":[]},"data":["YQ==","YWI=",""],"vector":[1,0.25],"inner":{"Words":["a","b"],"note":"c"}}`,
	`{"name":"a","bag":1,"inner":{"Words":[]}}`,
}

func agree(t *testing.T, text []byte) {
	var want sample
	errWant := json.Unmarshal(text, &want)
	again, _ := json.Marshal(want)
	got, ok := Decode[sample](text)
	if ok != (errWant == nil && bytes.Equal(again, text)) || !reflect.DeepEqual(got, want) {
		t.Fatalf("Decode(%q) = %+v, %v; encoding/json reads %+v, %v, and writes %q", text, got, ok, want, errWant, again)
	}
	if got, err := Unmarshal[sample](text); (err == nil) != (errWant == nil) || !reflect.DeepEqual(got, want) {
		t.Fatalf("Unmarshal(%q) = %+v, %v; want %+v, %v", text, got, err, want, errWant)
	}
	if copied, err := json.Marshal(json.RawMessage(text)); Verbatim(text) && (err != nil || !bytes.Equal(copied, text)) {
		t.Fatalf("%q is not written verbatim: %q, %v", text, copied, err)
	}
}

func TestTheOneSpellingIsReadInOnePass(t *testing.T) {
	for _, text := range exact {
		if !recognise([]byte(text), new(sample)) || !Verbatim([]byte(text)) {
			t.Errorf("%s was left to encoding/json", text)
		}
	}
}

func TestEverySmallEditIsJudgedAsByEncodingJSON(t *testing.T) {
	edits := append(strings.Split("\"\\/ \n\r\x00\x7f\xff<&,:{}[]01-+.eEAbu=", ""), "", "\u2028", "null", `\u0061`, `\u003C`, `"count":0,`, `,"count":0`, `,"weight":-0`, `,"flag":false`,
		`,"at":"0001-01-01T00:00:00Z"`, `,"addr":""`, `,"raw":null`, `,"data":[]`, `,"data":[null]`, `,"inner":{}`, `,"other":{"a":1}`, `,"bag":1`, `,"Hidden":1`, "99999999999999999999")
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
	agree(t, []byte(`{"name":"a","bag":1,"raw":`+strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)+`}`))
}

func FuzzDecode(f *testing.F) {
	for _, text := range exact {
		f.Add([]byte(text))
	}
	f.Fuzz(agree)
}
