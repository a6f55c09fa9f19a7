package front

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// settles demands that what a parser makes of a value is the spelling that it leaves alone.
func settles[T ~string](t *testing.T, typed string, parse func(string) (T, error)) {
	t.Helper()
	if once, err := parse(typed); testrig.Accepted(t, err) {
		twice, err := parse(string(once))
		testrig.Must(t, err)
		testrig.Equal(t, "parsed again", twice, once)
	}
}

func FuzzTypedValues(f *testing.F) {
	for _, seed := range []string{
		"1d12h", "2.5 weeks", "99999D", "100000h", "3h ago", "+5m", "2026-03-01T09:30:00+02:00", "Mar 1, 2026 09:30 UTC", "yesterday", "9999-12-31T23:59-05",
		"SHA256:0123ABCD9", envelope.HashOf(nil).String(), "memory-fragment", "Magpie-Claims-Standing-V4", "derived-from", `docs\e\u0301/./A.md`, "docs/*", "keyring", "high",
	} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, typed string) {
		if span, err := when.Span(typed); testrig.Accepted(t, err) {
			rough, err := when.Span(when.Rough(span))
			testrig.Must(t, err)
			testrig.Equal(t, "a span is rounded down", 0 <= rough && rough <= span, true)
		}
		if at, err := when.Time(typed, now, when.Ago); testrig.Accepted(t, err) {
			again, err := when.Time(when.Stamp(at), now, when.Ahead)
			testrig.Must(t, err)
			testrig.Equal(t, "a time, stamped", again.Unix(), at.Unix())
		}
		if ttl, err := ParseTTL(typed); testrig.Accepted(t, err) && typed != "" {
			_, fits := ttl.Hours()
			testrig.Equal(t, "an envelope can carry the TTL", fits, true)
		}
		if id, ok := envelope.ParseHash(typed); ok {
			testrig.Equal(t, "an id", id.String(), typed)
		}
		if prefix, err := envelope.ParsePrefix(typed); testrig.Accepted(t, err) {
			var id envelope.Hash
			testrig.Must(t, id.UnmarshalText([]byte(("sha256:" + prefix.String() + strings.Repeat("0", 64))[:len(id.String())])))
			testrig.Equal(t, "a prefix matches", prefix.Matches(id) && bytes.HasPrefix(id[:], prefix.Bytes()), true)
		}
		if name, err := document.ParseName(typed); err == nil {
			testrig.Equal(t, "a name stays in its folder", filepath.IsLocal(name), true)
		}
		settles(t, typed, envelope.ParseKind)
		settles(t, typed, roster.ParseSpace)
		settles(t, typed, keys.ParseCustody)
		settles(t, typed, standing.ParsePolicy)
		settles(t, typed, promotion.ParseRelation)
		settles(t, typed, recall.ParseLevel)
		settles(t, typed, document.ParseName)
		settles(t, typed, document.ParsePattern)
		settles(t, typed, document.ParseOp)
	})
}
