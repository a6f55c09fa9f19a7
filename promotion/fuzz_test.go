package promotion

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/internal/shape"
	"github.com/saipost/saipost/promotion/recall"
)

func FuzzMemoriesClosuresPartsAndHeaders(f *testing.F) {
	whole := ExhibitOf([]byte("a log"))
	for _, seed := range []string{
		`{"schema":"saipost-recall 1","items":[{"id":"a","text":"x","kind":"claim","class":"fact","status":"disputed","vector":[0.5,1],"expires_at":"2030-01-01T00:00:00+01:00"}]}`,
		`{"text":"x","expires_at":"9999-12-31T23:59:59-05:00"}`,
		`[{"payload":{"a":1},"memory_class":"Semantic"}] {"source_id":2,"payload":"y"}`,
		`{"artifacts":[{"algorithm":"sha256","digest":"` + whole.digest.Hex() + `","text":"a \u006cog"}],"bundles":[` +
			`{"bundle_kind":"k","witness_root":"r","witness_algorithm":"a","canonicalization_profile":"p","run_id":"1","text":"{}"}]}`,
		string(whole.Parts()[0]), fmt.Sprintf(partHeader+"log\x00"+partHeader+"a ", whole.digest, 2, whole.digest, 0),
		document.Render("A.md", 3, "---\na: b\n---\r\n# A\r\n"),
	} {
		f.Add([]byte(seed))
	}
	key := envelope.NewSigningKey(envelope.Secret{1})
	f.Fuzz(func(t *testing.T, data []byte) {
		// What an import has read must make entries that are signed and screened, or be refused in words.
		screen := func(add func(*Draft)) {
			d := &Draft{Space: "main", Seat: "bob", Key: key}
			add(d)
			if submission, err := d.Submission(); testrig.Accepted(t, err) {
				_, err = Screen(submission)
				testrig.Accepted(t, err)
			}
		}
		if memories, err := recall.ReadForeign(data); testrig.Accepted(t, err) {
			screen(func(d *Draft) { d.ImportMemories(memories) })
		}
		VerifyMagpie(data, hex.EncodeToString(new(key.Public())[:]))
		if closure, err := ReadClosure(bytes.NewReader(data)); testrig.Accepted(t, err) {
			screen(func(d *Draft) { d.Import(key.Public(), nil, closure) })
		}
		for _, parts := range [][][]byte{bytes.Split(data, []byte{0}), append(whole.Parts(), data)} {
			if got, here := Assemble([]envelope.Hash{whole.digest}, parts)[0].Bytes(); here {
				testrig.Equal(t, "assembled", string(got), "a log")
			}
		}
		own := ExhibitOf(data)
		got, here := Assemble([]envelope.Hash{own.digest}, own.Parts())[0].Bytes()
		testrig.Equal(t, "cut and assembled", here && bytes.Equal(got, data), true)

		for _, name := range []string{"A.md", "run", "a.yaml"} {
			if text, _, found := document.Strip(name, string(data)); !found {
				testrig.Equal(t, "a file with no header", text, string(data))
			}
			if shape.Text(string(data)) == nil {
				text, revision, _ := document.Strip(name, document.Render(name, 7, string(data)))
				testrig.Equal(t, "rendered and stripped", text == string(data) && revision == 7, true)
			}
		}
	})
}
