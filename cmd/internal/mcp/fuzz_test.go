package mcp

import (
	"encoding/json"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func FuzzArguments(f *testing.F) {
	type args struct {
		ID     string   `json:"id"`
		Limit  int      `json:"limit,omitempty"`
		Base   *int64   `json:"base,omitempty"`
		Weight float64  `json:"weight,omitempty"`
		Skip   bool     `json:"skip,omitempty"`
		Tags   []string `json:"tags,omitempty"`
	}
	schema := schemaFor[args]()
	f.Add(`{"id":["a","b"],"limit":" 5","base":1e300,"weight":"0x1p-2","skip":"True","tags":"x"}`)
	f.Add(`{"id":7,"base":null,"skip":"","tags":["x",true]}`)
	f.Fuzz(func(t *testing.T, text string) {
		in, err := parseArguments[args]("open", schema, []byte(text))
		if !testrig.Accepted(t, err) {
			return
		}
		testrig.Equal(t, "no number is negative", in.Limit >= 0 && in.Weight >= 0 && (in.Base == nil || *in.Base >= 0), true)
		plain, err := json.Marshal(in)
		testrig.Must(t, err)
		again, err := parseArguments[args]("open", schema, plain)
		testrig.Must(t, err)
		written, err := json.Marshal(again)
		testrig.Must(t, err)
		testrig.Equal(t, "read again", string(written), string(plain))
	})
}
