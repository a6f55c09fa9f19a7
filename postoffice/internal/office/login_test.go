package office

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func TestLogin(t *testing.T) {
	r, ctx := newRig(t, "alice", "bob"), t.Context()
	challenge := func(seat string) string {
		text, err := r.Challenge(ctx, seat)
		testrig.Must(t, err)
		return text
	}
	login := func(text string, key envelope.SigningKey) (string, error) {
		token, err := r.login(ctx, text, key.Public(), Answer(text, key))
		return token, err
	}
	used, stale := challenge("bob"), challenge("bob")
	token, err := login(used, signingKey("bob"))
	testrig.Must(t, err)
	testrig.Refused(t, errOf(login(used, signingKey("bob"))), refusal.LoginRefused)
	testrig.Refused(t, errOf(login(challenge("bob"), signingKey("alice"))), refusal.LoginRefused)
	testrig.Refused(t, errOf(login(challenge(""), signingKey("bob"))), refusal.LoginRefused)
	testrig.Refused(t, errOf(login(challenge("nobody"), signingKey("nobody"))), refusal.LoginRefused)
	testrig.Refused(t, errOf(login(strings.Replace(challenge("bob"), "bob", "alice", 1), signingKey("alice"))), refusal.LoginRequired)
	_, err = r.login(ctx, stale, signingKey("bob").Public(), Answer(used, signingKey("bob")))
	testrig.Refused(t, err, refusal.LoginRefused)

	for _, forged := range []string{"", used, strings.Replace(token, "~bob~", "~~", 1), token + "0"} {
		testrig.Refused(t, errOf(r.Authenticate(ctx, forged)), refusal.LoginRequired)
	}
	r.clock = start.Add(challengeLife)
	testrig.Refused(t, errOf(login(stale, signingKey("bob"))), refusal.LoginRequired)

	beforeRestart := challenge("bob")
	r.Office = New(r.config)
	testrig.Refused(t, errOf(login(beforeRestart, signingKey("bob"))), refusal.LoginRequired)
	r.clock = start.Add(tokenLife - time.Second)
	caller, err := r.Authenticate(ctx, token)
	testrig.Must(t, err)
	testrig.Equal(t, "caller", caller, Caller{seat: "bob", key: signingKey("bob").Public().ID()})
	r.clock = start.Add(tokenLife)
	testrig.Refused(t, errOf(r.Authenticate(ctx, token)), refusal.LoginRequired)
}

func TestAChallengeStaysUsedWhenTheClockStepsBack(t *testing.T) {
	r, key := newRig(t, "bob"), signingKey("bob")
	challenge := func() string {
		text, err := r.Challenge(t.Context(), "bob")
		testrig.Must(t, err)
		return text
	}
	login := func(text string) error {
		_, err := r.login(t.Context(), text, key.Public(), Answer(text, key))
		return err
	}
	used := challenge()
	testrig.Must(t, login(used))
	r.clock = start.Add(time.Hour)
	testrig.Must(t, login(challenge())) // which forgets the first, as it has expired
	r.clock = start
	testrig.Refused(t, login(used), refusal.LoginRequired)
	testrig.Must(t, login(challenge()))
}

func TestOnlyItsTwoEndsAndTheOperatorKnowOfAMessage(t *testing.T) {
	r := newRig(t, "alice", "bob", "carol")
	id := r.send("alice", "bob", envelope.Warning, "ci", "")
	for caller, known := range map[Caller]bool{alice: true, bob: true, Operator(): true, carol: false, {}: false} {
		testrig.Equal(t, "known to "+caller.seat, errOf(r.Trace(t.Context(), caller, op.Message{ID: op.ID(id)})) == nil, known)
		_, err := r.Fetch(t.Context(), caller, op.Fetch{ID: op.ID(id)})
		testrig.Equal(t, "fetched by "+caller.seat, err == nil, caller == bob)
	}
}

func (r *rig) login(ctx context.Context, challenge string, key envelope.VerifyingKey, signature []byte) (string, error) {
	out, err := r.Login(ctx, op.Login{Challenge: challenge, Key: key, Signature: signature})
	return out.Token, err
}
