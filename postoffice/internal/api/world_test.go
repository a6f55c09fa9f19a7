package api

import (
	"encoding/base64"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/recall"
)

// world is an office with a login for every caller of the access table, and something of erin's behind every route.
type world struct {
	*rig
	keys map[string]envelope.SigningKey // by caller

	mail, junk, legacy, sendKey, claimID, decision, change string // what is stored
	send, adoption, entries, rotation                      string // requests that have not been made yet

	mailSecrets, spaceSecrets, officeSecrets []string // known to the two ends of erin's mail, to her space, and to the operator
}

func newWorld(t *testing.T) *world {
	w := &world{rig: newRig(t), keys: map[string]envelope.SigningKey{}}
	w.enrolErin()
	w.fillInbox()
	w.fillSpace()
	return w
}

func keyOf(name string) envelope.SigningKey {
	return envelope.NewSigningKey(envelope.Secret(envelope.HashOf([]byte(name))))
}

func sealingKeyOf(key envelope.SigningKey) envelope.SealingKey {
	return envelope.NewOpeningKey(envelope.Secret(key.Public().ID())).Public()
}

func (w *world) card(seat string, key envelope.SigningKey) string {
	return `{"seat":"` + seat + `",` + encode(w.t, envelope.PublicKeys{Verifying: []envelope.VerifyingKey{key.Public()}, Sealing: []envelope.SealingKey{sealingKeyOf(key)}})[1:]
}

func (w *world) enrolErin() {
	t := w.t
	id, err := w.home.Keys().EnsureSeatIn(owner, keys.File)
	testrig.Must(t, err)
	for _, seat := range []string{owner, otherSeat, otherSpace, sender} {
		w.keys[seat] = w.draft(seat, "main").Key
	}
	w.keys[operator], err = w.home.Keys().Office()
	testrig.Must(t, err)
	w.keys[retired], w.keys[revoked], w.keys[replaced] = w.keys[owner], keyOf(revoked), keyOf(replaced)
	for _, caller := range []string{revoked, replaced} {
		w.call(operator, "POST /v1/seats", w.card(owner, w.keys[caller]), "")
		w.login(caller, owner, w.keys[caller])
		w.call(caller, "GET /v1/seats/erin/settings", "", "")
	}
	office := w.keys[operator].Public().ID()
	w.call(operator, "POST /v1/seats/erin/revocations", `{"ids":["`+w.keys[revoked].Public().ID().Hex()+`"]}`, "")
	w.call(replaced, "POST /v1/seats/erin/rotations", encode(t, roster.NewRotation(office, owner, w.keys[owner], id.Public().Sealing[0])), "")
	w.login(owner, owner, w.keys[owner])
	w.login(retired, owner, w.keys[owner])
	w.rotation = encode(t, roster.NewRotation(office, owner, keyOf("next"), sealingKeyOf(keyOf("next"))))

	elsewhere := newRig(t)
	elsewhere.call(operator, "POST /v1/seats", w.card(owner, w.keys[owner]), "")
	elsewhere.login(owner, owner, w.keys[owner])
	w.tokens[otherOffice], w.tokens[challenged] = elsewhere.tokens[owner], w.challenge(owner)
	w.tokens[edited] = strings.NewReplacer("~carol~", "~erin~", w.keys[otherSeat].Public().ID().Hex(), w.keys[owner].Public().ID().Hex()).Replace(w.tokens[otherSeat])
}

func (w *world) fillInbox() {
	t := w.t
	deliver := func(header envelope.Header) envelope.Parsed {
		header.From, header.To = sender, owner
		env := w.seal(header)
		w.call("", "POST /v1/envelopes", string(env.Bytes()), "")
		w.mailSecrets = append(w.mailSecrets, env.ID().Hex())
		return env
	}
	mail := deliver(envelope.Header{Kind: envelope.Warning, Topic: "mail-secret"})
	deliver(envelope.Header{Kind: envelope.Warning, Topic: "mail-secret", TTL: "0H"}) // for a sweep to find
	w.mail = mail.ID().Hex()
	w.call(operator, "POST /v1/messages/"+w.mail+"/audit", `{"reason":"mail-secret reason"}`, "")

	account := deliver(envelope.Header{Kind: legacy.Kind, Topic: legacy.Topic})
	w.call(owner, "POST /v1/messages/"+account.ID().Hex()+"/read", "", "")
	adoption := op.Adoption{ID: envelope.Hash{4}, Subject: envelope.Hash{5}, Source: account.ID()}
	adoption.Sealed = w.seal(envelope.Header{From: owner, To: owner, Kind: legacy.Kind, Topic: legacy.Topic}).Bytes()
	w.call(owner, "POST /v1/legacies", encode(t, adoption), "")
	w.legacy, adoption.ID = adoption.ID.String(), envelope.Hash{6}
	w.adoption = encode(t, adoption)

	send := func(key store.SendKey) (envelope.Hash, string) {
		env := w.seal(envelope.Header{From: owner, To: sender, Kind: envelope.Warning, Topic: "mail-secret"})
		return env.ID(), encode(t, op.Send{SendKey: key, Container: env.Bytes()})
	}
	key := store.SendKey{Key: envelope.Hash{1}, Content: envelope.Hash{2}}
	sent, first := send(key)
	w.call(owner, "POST /v1/sends", first, "")
	w.sendKey = key.Key.String() + "/" + key.Content.String()
	_, w.send = send(store.SendKey{Key: envelope.Hash{3}, Content: envelope.Hash{2}})
	w.mailSecrets = append(w.mailSecrets, "mail-secret", sent.Hex(), base64.StdEncoding.EncodeToString(mail.Bytes()))

	const junk = "not an envelope"
	w.call("", "POST /v1/envelopes", junk, refusal.BadVersion)
	w.junk = envelope.HashOf([]byte(junk)).Hex()
	w.officeSecrets = []string{w.junk, base64.StdEncoding.EncodeToString([]byte(junk))}
}

func (w *world) fillSpace() {
	for seat, space := range map[string]string{owner: "research", otherSeat: "research", otherSpace: "sales"} {
		w.call(operator, "POST /v1/seats/"+seat+"/placings", `{"admit":"`+space+`"}`, "")
	}
	var claim string
	w.claimID, claim = w.claim(owner, "research")
	w.call(owner, "POST /v1/ledger/entries", claim, "")
	d, prose := w.draft(owner, "research"), promotion.Prose{Text: "A space-secret."}
	w.change = d.Record(promotion.Record{Class: promotion.Document, Name: "space-secret.md"}, &prose, "").Hex()
	w.decision = d.Record(promotion.Record{Class: promotion.Decision, Event: &decision.Event{Type: decision.Decision, Birth: decision.Asserted}}, &prose, "").Hex()
	w.call(owner, "POST /v1/ledger/entries", w.submission(d), "")
	w.entries = w.memory(w.draft(owner, "research"))
	w.spaceSecrets = []string{"space-secret", "kept in research", w.claimID, w.change, w.decision}
}

func (w *world) memory(d *promotion.Draft) string {
	d.Record(promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}, &promotion.Prose{Text: "Another space-secret."}, "")
	return w.submission(d)
}

func (w *world) withdrawal(target envelope.Hash) string {
	d := w.draft(owner, "research")
	d.Verdict(promotion.Judgment{Act: promotion.Withdraw, Target: target}, "why")
	return w.submission(d)
}

// answer is a login as erin, by whoever holds key.
func (w *world) answer(key envelope.SigningKey) string { return w.answering(owner, key) }

// letter is mail from erin, by whoever holds key.
func (w *world) letter(key envelope.SigningKey) string {
	to, _ := w.home.Keys().Seat(sender)
	env, err := envelope.Seal(envelope.Header{From: owner, To: sender, Kind: envelope.Warning, Topic: "ci", Created: time.Now()}, nil, key, to.Public().Sealing[0])
	testrig.Must(w.t, err)
	return string(env.Bytes())
}

func (w *world) routeOf(request string) string {
	method, target, _ := strings.Cut(request, " ")
	found, _, err := w.router.FindRoute(httptest.NewRequestWithContext(w.t.Context(), method, target, nil))
	testrig.Must(w.t, err)
	return found.Method + " " + found.Path
}
