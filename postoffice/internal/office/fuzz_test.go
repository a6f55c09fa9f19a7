package office

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func FuzzCursorsAndPasses(f *testing.F) {
	r := newRig(f, "alice", "bob")
	given := []string{"", r.scan(bob, postoffice.Query{}).Cursor}
	for range 3 {
		r.send("alice", "bob", envelope.Warning, "ci", "")
		given = append(given, r.scan(bob, postoffice.Query{}).Cursor)
	}
	key := []byte("a key")
	good := pass{"office", "bob", start.Add(time.Hour), "nonce"}.sealed(key)
	for _, seed := range append([]string{good, "ffffffffffffffff7f", "~~~~"}, given...) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, backward := range []bool{false, true} {
			_, err := r.Scan(t.Context(), bob, postoffice.Query{Cursor: text, Backward: backward})
			if slices.Contains(given, strings.ToLower(strings.TrimSpace(text))) {
				testrig.Must(t, err)
			} else {
				testrig.Refused(t, err, refusal.BadCursor)
			}
		}
		_, ok := readPass(text, key, start, tokenLife)
		testrig.Equal(t, "a pass is taken", ok, text == good)
		_, err := r.Authenticate(t.Context(), text)
		testrig.Refused(t, err, refusal.LoginRequired)
		if challenge, err := r.Challenge(t.Context(), text); testrig.Accepted(t, err) {
			p, ok := readPass(challenge, r.logins.challengeKey[:], start, challengeLife)
			testrig.Equal(t, "a challenge names its seat", ok && p.seat == text, true)
		}
	})
}
