package pgoffice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/recall"
)

var (
	bobSigns = envelope.NewSigningKey(envelope.Secret{1})
	bobOpens = envelope.NewOpeningKey(envelope.Secret{2})
	codes    = regexp.MustCompile(`"(code|status)":"[A-Z0-9_]+"`)
)

// counter is an office's API, with a login for the operator, whose seat is "", and for bob.
type counter struct {
	t       *testing.T
	handler http.Handler
	office  envelope.Hash
	tokens  map[string]string
}

func newCounter(t *testing.T, dsn string) *counter {
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	h, err := home.At(t.TempDir())
	testrig.Must(t, err)
	key, err := h.Keys().EnsureOffice()
	testrig.Must(t, err)
	var o *office.Office
	var release func() error
	if dsn == "" {
		_, err = local.Init(ctx, h, log)
		testrig.Must(t, err)
		o, release, err = local.Open(h, log, 1)
	} else {
		var db *postgres.DB
		db, err = postgres.Open(ctx, dsn, postgres.Serving)
		testrig.Must(t, err)
		t.Cleanup(db.Close)
		o, release, err = Open(ctx, db, h, log, pgledger.Auto, 1)
	}
	testrig.Must(t, err)
	t.Cleanup(func() { testrig.Must(t, release()) })
	_, err = o.Enrol(ctx, office.Operator(), roster.Seat{Name: "bob", PublicKeys: envelope.PublicKeys{
		Verifying: []envelope.VerifyingKey{bobSigns.Public()}, Sealing: []envelope.SealingKey{bobOpens.Public()},
	}})
	testrig.Must(t, err)
	c := &counter{t: t, handler: api.Handler(ctx, o, log), office: key.Public().ID(), tokens: map[string]string{}}
	for seat, key := range map[string]envelope.SigningKey{"": key, "bob": bobSigns} {
		challenge, err := o.Challenge(ctx, seat)
		testrig.Must(t, err)
		out, err := o.Login(ctx, op.Login{Challenge: challenge, Key: key.Public(), Signature: key.Sign("SAIPOST-LOGIN-1", []byte(challenge))})
		c.tokens[seat] = out.Token
		testrig.Must(t, err)
	}
	return c
}

// ask returns the HTTP status, and every code and outcome in the answer.
func (c *counter) ask(as, route, body string) string {
	method, target, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.tokens[as])
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, request)
	return fmt.Sprint(w.Code, codes.FindAllString(w.Body.String(), -1))
}

// remember submits a memory with a vector, as that is what puts the name of a space in a column.
func (c *counter) remember(space, text string) string {
	d := &promotion.Draft{Office: c.office, Space: space, Seat: "bob", Key: bobSigns}
	d.Record(promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}, &promotion.Prose{Text: text, Vector: []float32{1}}, "")
	submission, err := d.Submission()
	if err != nil {
		return "not drafted"
	}
	body, err := json.Marshal(submission)
	testrig.Must(c.t, err)
	return c.ask("bob", "POST /v1/ledger/entries", string(body))
}

// PostgreSQL refuses NUL and bytes that are not UTF-8 in text. Each request has one of them in place of ¤.
func TestTextThatNoColumnCanHoldIsAnsweredAsInFiles(t *testing.T) {
	files, database := newCounter(t, ""), newCounter(t, pgrig.New(t).Empty(t))
	mail, err := envelope.Seal(envelope.Header{From: "bob", To: "bob", Kind: envelope.Warning, Topic: "greeting", Created: time.Now()}, nil, bobSigns, bobOpens.Public())
	testrig.Must(t, err)
	for _, c := range []*counter{files, database} {
		testrig.Equal(t, "sound mail", c.ask("", "POST /v1/envelopes", string(mail.Bytes())), `200 ["status":"ACCEPTED"]`)
		testrig.Equal(t, "a sound memory", c.remember("main", "sound")[:3], "200")
	}
	id := mail.ID().Hex()
	requests := [][2]string{
		{"POST /v1/challenges", `{"seat":"¤"}`},
		{"POST /v1/logins", `{"challenge":"` + id + `~bob~4102444800~¤~a","ed25519_public":"` + id + `","signature":"AAAA"}`},
		{"POST /v1/envelopes", "¤"},
		{"POST /v1/envelopes", strings.Replace(string(mail.Bytes()), "greeting", "¤", 1)},
		{"POST /v1/envelopes", strings.Replace(string(mail.Bytes()), "bob", "¤", 1)},
		{"POST /v1/seats", `{"seat":"¤","x25519":["` + id + `"]}`},
		{"POST /v1/seats/bob/placings", `{"admit":"¤"}`},
		{"POST /v1/seats/¤/placings", `{"admit":"lab"}`},
		{"PATCH /v1/seats/¤/settings", `{"open_budget":3}`},
		{"PATCH /v1/seats/bob/settings", `{"add":[{"field":"topic","value":"¤","verdict":"IGNORE"}]}`},
		{"POST /v1/messages/" + id + "/audit", `{"reason":"¤"}`},
		{"POST /v1/messages/¤/fetch", `{}`},
		{"POST /v1/messages/¤/read"},
		{"POST /v1/quarantine/purge", `{"ids":["¤"]}`},
		{"POST /v1/ledger/recalls", `{"space":"¤","vector":[1]}`},
		{"POST /v1/ledger/recalls", `{"space":"main","text":"¤"}`},
		{"POST /v1/imports", `{"quarantine":[{"code":"¤","bytes_b64":"AAAA"}]}`},
		{"POST /v1/imports", `{"legacies":[{"seat":"¤","source":"sha256:` + id + `","container_b64":"AAAA"}]}`},
	}
	for _, target := range []string{
		"seats/¤", "seats/¤/settings", "sends/¤/¤", "messages/¤", "messages/¤/parts", "messages/¤/thread", "messages/" + id + "/thread?cursor=¤",
		"messages?to=¤", "messages?from=¤", "messages?topic=¤", "messages?kind=¤", "messages?state=¤", "messages?cursor=¤", "messages?raise=¤", "audits",
		"quarantine/¤", "legacies/¤", "legacies?subject_tag=¤", "ledger/log?space=¤", "ledger/export?space=¤", "ledger/content?space=main&id=¤", "ledger/document?space=main&name=¤",
	} {
		requests = append(requests, [2]string{"GET /v1/" + target})
	}
	for _, field := range []string{"from", "to", "kind", "topic", "ttl", "ref"} { // a tombstone has no envelope to prove its header
		value := func(name, sound string) string { return cmp.Or(map[string]string{field: "¤"}[name], sound) }
		requests = append(requests, [2]string{"POST /v1/imports", fmt.Sprintf(`{"messages":[{"id":"%s","from":"%s","to":"%s","kind":"%s","topic":"%s","ttl":"%s","ref":"%s",`+
			`"created":"%[8]s","received_at":"%[8]s","expired_at":"%[8]s"}]}`, envelope.HashOf([]byte(field)), value("from", "bob"), value("to", "bob"),
			value("kind", "WARNING"), value("topic", "ci"), value("ttl", "1H"), value("ref", mail.ID().String()), "2020-01-01T00:00:00Z")})
	}
	compare := func(what string, ask func(*counter) string) {
		if want, got := ask(files), ask(database); got != want || got[0] == '5' {
			t.Errorf("%q: files answer %s, and the database %s", what, want, got)
		}
	}
	for raw, inJSON := range map[string]string{"bob\x00": `bob\u0000`, "bob\xff": "bob\xff", "\xed\xa0\x80": `\ud800`} {
		for _, r := range requests {
			text := map[bool]string{true: inJSON, false: raw}[strings.HasPrefix(r[1], "{")]
			route, body := strings.ReplaceAll(r[0], "¤", url.QueryEscape(raw)), strings.ReplaceAll(r[1], "¤", text)
			for _, as := range []string{"", "bob"} {
				compare(route+" "+body, func(c *counter) string { return c.ask(as, route, body) })
			}
		}
		compare("the space "+raw, func(c *counter) string { return c.remember(raw, "text") })
		compare("the memory "+raw, func(c *counter) string { return c.remember("main", raw) })
	}
}
