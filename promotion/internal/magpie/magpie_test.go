package magpie

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/internal/rawjson"
)

var (
	writer    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	writerKey = envelope.VerifyingKey(writer[ed25519.SeedSize:])
)

// signedLine writes the record that follows a chain with a zero tip.
func signedLine(seq int, payload string) string {
	write := func(r record) string {
		return fmt.Sprintf(`{"core":{"seq":%d,"timestamp_nanos":7,"prev_hash":"%064x","provenance":{"agent":"","source":""},"payload":{%s}},"hash":"%x","signature":"%x"}`,
			seq, 0, payload, r.hash[:], ed25519.Sign(writer, r.signed()))
	}
	r, fault := decode([]byte(write(record{})))
	if fault == "" {
		r.hash = r.computeHash()
	}
	return write(r)
}

func TestEachFaultHasItsClass(t *testing.T) {
	const claim = `"claim_id":"c","statement":"s","scope_ref":"x","actor_class":"HumanRoot","content_hash":"","metadata_json":"","kind":"ClaimAssertedV2"`
	good := signedLine(1, claim)
	deep := strings.Repeat("[", 1<<20)
	for _, c := range []struct {
		from, to string
		want     Class
	}{
		{`"seq":1`, "\t\"s\\u0065q\" : 1 ", ""},
		{`"seq":1`, "\n\"seq\":1", badFraming},
		{`:7`, `:` + deep, badSyntax},
		{`:7`, `:` + deep + strings.Repeat("]", len(deep)), badSchema},
		{`:7`, `:null,"a":01`, badSyntax},
		{`"s"`, `"\ud800\x"`, badSyntax},
		{`:7`, `:-0`, badSchema},
		{`:7`, `:7e0`, badSchema},
		{`:7`, `:18446744073709551616`, badSchema},
		{`:7`, `:18446744073709551615`, badHash},
		{`:7`, `:7,"s\u0065q":1`, badSchema},
		{`"seq"`, `"Seq"`, badSchema},
		{`"statement"`, `"summary"`, badSchema},
		{`"s"`, `"\ud800"`, badSchema},
		{`"s"`, `"\ud800\n"`, badSchema},
		{`"s"`, `"\udc00\ud800"`, badSchema},
		{`"s"`, `"\ud83d\ude00\ufffd"`, badHash},
		{good, signedLine(1, strings.Replace(claim, `"x"`, `""`, 1)), badPayload},
		{good, signedLine(1, strings.Replace(claim, "Root", "", 1)), badPayload},
		{good, signedLine(1, `"kind":"Genesis","canonicalization_profile":"","verifying_key":""`), badGenesis},
	} {
		if _, got := (Chain{Key: writerKey, Count: 1}).Next([]byte(strings.Replace(good, c.from, c.to, 1))); got != c.want {
			t.Errorf("%.60s: got %q, want %q", c.to, got, c.want)
		}
	}
}

func TestAChainChecksItsKeyAtTheStart(t *testing.T) {
	_, fault := Chain{Key: envelope.VerifyingKey{1}}.Next([]byte("{}"))
	err := fault.Err(0)
	testrig.Refused(t, err, refusal.HistoryRejected)
	testrig.Equal(t, "names the class", strings.Contains(err.Error(), "ExternalKey"), true)
}

func FuzzLine(f *testing.F) {
	f.Add([]byte(signedLine(0, `"kind":"Note","text":"\ud83d\ude00\/"`)))
	f.Add([]byte(`[{"a":[-0.1e+2,true,{}],"b":[]},null]`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if utf8.Valid(line) && len(line) < 10000 { // too short to reach the standard library's depth limit
			testrig.Equal(t, "well formed", rawjson.Over(line).WellFormed(), json.Valid(line))
		}
		Chain{Key: writerKey}.Next(line)
	})
}
