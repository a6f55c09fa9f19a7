package promotion

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func artifact(key int, text string) string {
	return fmt.Sprintf(`{"algorithm":"sha256","digest":"%064x","text":"%s"}`, key, text)
}

func bundle(run, text string) string {
	return fmt.Sprintf(`{"bundle_kind":"k","witness_root":"r","witness_algorithm":"a","canonicalization_profile":"p","run_id":"%s","text":"%s"}`, run, text)
}

func list(name string, items ...string) string {
	return fmt.Sprintf(`{"%s":[%s]}`, name, strings.Join(items, ","))
}

var small = closureLimits{items: 2, artifact: 300, bundle: 3, total: 500}

func TestAClosureKeepsItsBytes(t *testing.T) {
	closure, err := ReadClosure(bytes.NewReader(testrig.Vector(t, "magpie/standing/v3-two-groups.closure.json")))
	testrig.Must(t, err)
	testrig.Equal(t, "artifact", envelope.HashOf(closure.Artifacts[0].Bytes), closure.Artifacts[0].Digest)
	testrig.Equal(t, "bundle", envelope.HashOf(closure.Bundles[0].Bytes).Hex(), closure.Bundles[0].Anchor.Root)
}

func TestRepeatsMergeAndKeysAreNotChecked(t *testing.T) {
	closure, err := small.read(strings.NewReader("\ufeff" + list("artifacts", artifact(1, "a"), artifact(2, "a"), artifact(1, `\u0061`))))
	testrig.Must(t, err)
	testrig.Equal(t, "artifacts", len(closure.Artifacts), 2)
}

func TestABadClosureIsRefusedWithItsCause(t *testing.T) {
	long := strings.Repeat("a", 300)
	for cause, text := range map[string]string{
		"not UTF-8":         "\xff",
		"line 2":            "{\n,",
		"two lists":         list("artefacts"),
		"Unicode string":    list("artifacts", artifact(1, `\ud800`)),
		"not sha256":        list("artifacts", artifact(-1, "")),
		"text for artifact": list("artifacts", artifact(1, "a"), artifact(1, "b")),
		"bundle of run":     list("bundles", bundle("1", "a"), bundle("1", "b")),
		"over 2 bundles":    list("bundles", bundle("1", ""), bundle("2", ""), bundle("3", "")),
		"in one artifact":   list("artifacts", artifact(1, long+"a")),
		"in one bundle":     list("bundles", bundle("1", "abcd")),
		"bytes of content":  list("artifacts", artifact(1, long), artifact(2, long)),
	} {
		_, err := small.read(strings.NewReader(text))
		testrig.Refused(t, err, refusal.BadClosure)
		if !strings.Contains(err.Error(), cause) {
			t.Errorf("%v does not say %q", err, cause)
		}
	}
}
