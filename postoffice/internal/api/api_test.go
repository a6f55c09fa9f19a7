package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
)

func TestTheHandlersAreTheSpecification(t *testing.T) {
	r := newRig(t)
	id, container := r.mail("")
	_, brief := r.mail("0H")
	claim, submission := r.claim("bob", "main")
	junk := envelope.HashOf([]byte("a secret payload")).Hex()
	for _, c := range []struct {
		as, route, body string
		want            refusal.Code
	}{
		{"", "GET /v1/office", "", ""},
		{"", "GET /v1/health", "", ""},
		{"", "POST /v1/envelopes", container, ""},
		{"", "POST /v1/envelopes", container, ""},
		{"", "POST /v1/envelopes", brief, ""},
		{"", "POST /v1/envelopes", "a secret payload", refusal.BadVersion},
		{"", "POST /v1/envelopes", strings.Repeat("x", envelope.MaxContainer+1), refusal.ContainerOversize},
		{"", "POST /v1/batches", container + brief + "a secret payload", ""},
		{"", "POST /v1/batches", "", refusal.BadRequest},
		{"bob", "GET /v1/seats", "", ""},
		{"bob", "GET /v1/seats?seat=ALICE&seat=bob", "", ""},
		{"bob", "GET /v1/seats?seat=bob&seat=nobody", "", refusal.UnknownSeat},
		{"bob", "GET /v1/seats/ALICE", "", ""},
		{"bob", "GET /v1/seats/bob/settings", "", ""},
		{"bob", "PATCH /v1/seats/bob/settings", `{"ttl_seconds":604800,"open_budget":1,"add":[{"field":"kind","value":"warning","verdict":"OPEN_R2"}]}`, ""},
		{"bob", "GET /v1/messages?wait_ms=50000&since=2026-01-01T00:00:00Z&raise=" + id + "%3DOPEN_R3", "", ""},
		{"carol", "GET /v1/messages?wait_ms=1", "", ""},
		{"bob", "GET /v1/messages?urgent_first=true&limit=1", "", ""},
		{"bob", "GET /v1/seats/bob/news?wait_ms=1", "", ""},
		{"bob", "GET /v1/matters?after=0", "", ""},
		{"bob", "GET /v1/ledger/briefing", "", ""},
		{"bob", "POST /v1/ledger/briefing", `{"position":1}`, ""},
		{"bob", "POST /v1/seats/bob/wakes", "{}", ""},
		{"bob", "POST /v1/seats/bob/doing", `{"doing":"reading"}`, ""},
		{"alice", "GET /v1/presence?retired=true", "", ""},
		{"bob", "POST /v1/messages/" + id + "/fetch", "{}", ""},
		{"bob", "POST /v1/messages/" + id + "/fetch", "", refusal.OpenBudgetExhausted},
		{"bob", "POST /v1/messages/" + id + "/read", "", ""},
		{"bob", "POST /v1/messages/" + id[:8] + "/keep", "{}", ""},
		{"alice", "GET /v1/messages/sha256:" + id, "", ""},
		{"operator", "GET /v1/status", "", ""},
		{"bob", "GET /v1/damage", "", ""},
		{"operator", "POST /v1/sweeps", `{"dryrun":true}`, refusal.BadRequest},
		{"operator", "POST /v1/sweeps", `{} {"dry_run":true}`, refusal.BadRequest},
		{"operator", "POST /v1/sweeps", strings.Repeat(" ", op.DefaultMaxBody+1), refusal.RequestTooBig},
		{"operator", "POST /v1/sweeps", `{"at":"2100-01-01T00:00:00Z"}`, refusal.Usage},
		{"operator", "POST /v1/sweeps", "{}", ""},
		{"operator", "GET /v1/status", "", ""},
		{"bob", "GET /v1/messages/" + id + "/parts", "", ""},
		{"operator", "POST /v1/seats/bob/placings", `{"group":"east"}`, ""},
		{"operator", "POST /v1/seats/bob/placings", `{"admit":"research"}`, ""},
		{"bob", "POST /v1/ledger/entries", submission, ""},
		{"bob", "GET /v1/ledger/head?size=1", "", ""},
		{"bob", "GET /v1/ledger/log?limit=2", "", ""},
		{"bob", "GET /v1/ledger/claims?space=main&from=1", "", ""},
		{"bob", "GET /v1/ledger/filings", "", ""},
		{"bob", "GET /v1/ledger/barred", "", ""},
		{"bob", "GET /v1/ledger/filing?id=sha256:" + claim + "&id=sha256:" + junk, "", ""},
		{"bob", "GET /v1/ledger/filing?" + strings.Repeat("id=a&", op.MaxClaims+1), "", refusal.RequestTooBig},
		{"bob", "GET /v1/messages/" + id + "/promotion", "", ""},
		{"bob", "GET /v1/messages/" + id + "/promotion?space=elsewhere", "", refusal.NotAMember},
		{"bob", "GET /v1/ledger/subject?id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/content?id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/why?policy=v5&id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/why?id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/why?policy=v9&id=" + claim, "", refusal.UnknownPolicy},
		{"bob", "GET /v1/ledger/receipt?policy=v5&id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/export", "", ""},
		{"bob", "GET /v1/ledger/export?size=99", "", refusal.BadCursor},
		{"bob", "POST /v1/ledger/audits", "", ""},
		{"operator", "POST /v1/checks", `{"rebuild":true}`, ""},
		{"operator", "POST /v1/erasures", "", ""},
		{"bob", "POST /v1/erasures", "", refusal.Forbidden},
		{"operator", "GET /v1/quarantine", "", ""},
		{"operator", "GET /v1/quarantine/" + junk, "", ""},
		{"operator", "POST /v1/quarantine/retry", `{"all":true}`, ""},
		{"operator", "POST /v1/quarantine/purge", `{}`, refusal.BadRequest},
		{"operator", "POST /v1/quarantine/purge", `{"ids":["` + junk + `"]}`, ""},
		{"operator", "POST /v1/sweeps?dry_run=true", "", refusal.BadRequest},
		{"bob", "GET /v1/ledger/log?id=" + claim, "", refusal.BadRequest},
		{"bob", "GET /v1/messages?sender=alice", "", refusal.BadRequest},
		{"bob", "GET /v1/messages?limit=10001", "", refusal.BadBudget},
		{"bob", "DELETE /v1/messages", "", refusal.UnknownRoute},
	} {
		r.call(c.as, c.route, c.body, c.want)
	}

	r.useViews()
	r.converse()
	r.askAndReread()
	r.workAsATeam()
	r.reservePaths()
	r.call("operator", "POST /v1/imports", string(r.call("operator", "POST /v1/exports", "{}", "")), "")
	r.call("operator", "POST /v1/exports", `{"after":1000}`, "")
	r.endKeys()

	var served, described []string
	for _, route := range new(API).routes() {
		served = append(served, fmt.Sprint(route.Route, " public:", !route.Who.NeedsLogin(), " tested:", r.succeeded[route.Route]))
	}
	for path, item := range r.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			described = append(described, fmt.Sprint(method+" "+path, " public:", operation.Security != nil, " tested:", true))
		}
	}
	slices.Sort(served)
	slices.Sort(described)
	testrig.Equal(t, "routes", strings.Join(served, "\n"), strings.Join(described, "\n"))

	for _, secret := range []string{r.tokens["bob"][len(r.tokens["bob"])-20:], "secret payload"} {
		testrig.Equal(t, "in the log", strings.Contains(r.log.String(), secret), false)
	}
}

func (r *rig) useViews() {
	d := r.draft("bob", "main")
	change := d.Record(promotion.Record{Class: promotion.Document, Name: "AGENTS.md"}, &promotion.Prose{Text: "Rules.", Patch: &document.Patch{Op: document.Full}, Run: "7"}, "why")
	decided := d.Record(promotion.Record{Class: promotion.Decision, Event: &decision.Event{Type: decision.Decision, Birth: decision.Asserted}}, &promotion.Prose{Text: "Retry.", Shadow: &decision.Shadow{Trace: "why"}}, "")
	d.Verdict(promotion.Judgment{Act: promotion.Dispute, Target: decided}, "why")
	d.Record(promotion.Record{Class: promotion.Memory, Memory: &promotion.Remembered{Class: recall.Episodic}}, &promotion.Prose{Text: "It stalled.", Vector: []float32{1}}, "")
	r.call("bob", "POST /v1/ledger/entries", r.submission(d), "")
	d = r.draft("bob", "main")
	d.Record(promotion.Record{Class: promotion.Document, Name: "AGENTS.md"}, &promotion.Prose{Text: "Stale."}, "")
	d.Record(promotion.Record{Class: promotion.Document, Name: "other.md"}, &promotion.Prose{Text: "This is not stored."}, "")
	for range 2 {
		r.call("bob", "POST /v1/ledger/entries", r.submission(d), refusal.StaleWrite)
	}
	testrig.Equal(r.t, "queued", len(testrig.Decode[op.List[document.Change]](r.t, r.call("alice", "GET /v1/ledger/conflicts", "", "")).Items), 1)
	r.call("alice", "GET /v1/ledger/document?name=other.md", "", refusal.UnknownDocument)
	for _, what := range []string{"handoff?epoch=1", "decision?id=" + decided.Hex(), "decision-events", "documents", "document?name=agents.md&revision=1", "change?id=" + change.Hex(), "changes", "history?id=" + decided.Hex()} {
		r.call("alice", "GET /v1/ledger/"+what, "", "")
	}
	r.call("bob", "POST /v1/ledger/copies", `{"targets":["`+decided.String()+`"]}`, "")
	r.call("alice", "POST /v1/ledger/recalls", `{"vectors":true}`, "")
	r.call("alice", "POST /v1/ledger/recalls", `{"for":"fun"}`, refusal.BadRequest)
	r.call("alice", "GET /v1/ledger/recorded-recalls?id="+decided.Hex(), "", "")
	r.call("alice", "GET /v1/ledger/imported", "", "")
	r.call("alice", "POST /v1/ledger/unembedded", `{"limit":9}`, "")
	r.call("alice", "POST /v1/ledger/unembedded", `{"model":{"name":"m","dimensions":0,"fingerprint":""}}`, refusal.BadQuery)
	r.call("alice", "POST /v1/ledger/recalls", `{"space":"research"}`, refusal.NotAMember)
}

func (r *rig) converse() {
	t := r.t
	account := r.seal(envelope.Header{From: "alice", To: "carol", Kind: legacy.Kind, Topic: legacy.Topic})
	id, key := account.ID().String(), store.SendKey{Key: envelope.Hash{1}, Content: envelope.Hash{2}}
	send := op.Send{SendKey: key, Container: account.Bytes()}
	r.call("bob", "POST /v1/sends", encode(t, send), refusal.Forbidden)
	r.call("alice", "POST /v1/sends", encode(t, send), "")
	send.Content, send.Container = envelope.Hash{3}, r.seal(account.Header()).Bytes()
	r.call("alice", "POST /v1/sends", encode(t, send), refusal.IdempotencyConflict)
	for seat, want := range map[string]int{"alice": 1, "bob": 0} {
		sent := testrig.Decode[op.Deliveries](t, r.call(seat, "GET /v1/sends/"+key.Key.String()+"/"+key.Content.String(), "", ""))
		testrig.Equal(t, "sent under the key of "+seat, len(sent.Deliveries), want)
	}
	r.call("alice", "GET /v1/messages/"+id+"/thread?limit=5&cursor=0", "", "")
	r.call("carol", "POST /v1/messages/"+id+"/fetch", `{"peek":true}`, "")
	r.call("operator", "POST /v1/messages/"+id+"/audit", `{"reason":"a complaint"}`, "")
	r.call("carol", "GET /v1/audits", "", "")

	adoption := op.Adoption{ID: envelope.Hash{4}, Subject: envelope.Hash{5}, Source: account.ID()}
	adoption.Sealed = r.seal(envelope.Header{From: "carol", To: "carol", Kind: legacy.Kind, Topic: legacy.Topic}).Bytes()
	r.call("carol", "POST /v1/legacies", encode(t, adoption), refusal.NotOpened)
	r.call("carol", "POST /v1/messages/"+id+"/read", "", "")
	r.call("carol", "POST /v1/legacies", encode(t, adoption), "")
	r.call("carol", "GET /v1/legacies?subject_tag="+adoption.Subject.String(), "", "")
	r.call("carol", "GET /v1/legacies/"+adoption.ID.String(), "", "")
	r.call("alice", "GET /v1/legacies/"+adoption.ID.String(), "", refusal.LegacyUnknownEntry)
}

func (r *rig) endKeys() {
	t := r.t
	_, late := r.mail("")
	next := roster.NewRotation(r.draft("bob", "main").Office, "bob", envelope.NewSigningKey(envelope.Secret{1}), envelope.NewOpeningKey(envelope.Secret{2}).Public())
	r.call("alice", "POST /v1/seats/bob/rotations", encode(t, next), refusal.Forbidden)
	r.call("alice", "POST /v1/seats/alice/rotations", encode(t, next), refusal.BadRequest)
	r.call("bob", "POST /v1/seats/bob/rotations", encode(t, next), "")
	r.call("bob", "GET /v1/seats", "", refusal.LoginRequired)

	r.call("carol", "POST /v1/seats/alice/revocations", `{"all":true}`, refusal.Forbidden)
	r.call("operator", "POST /v1/seats/alice/revocations", `{"all":true}`, "")
	r.call("alice", "GET /v1/seats", "", refusal.LoginRequired)
	r.call("", "POST /v1/envelopes", late, refusal.KeyRevoked)
	r.call("carol", "GET /v1/messages?state=all", "", "")
	r.call("operator", "POST /v1/seats/carol/placings", `{"retired":true}`, "")
	r.call("", "POST /v1/envelopes", string(r.seal(envelope.Header{From: "carol", To: "carol", Kind: envelope.Warning, Topic: "ci"}).Bytes()), refusal.SeatRetired)
}

func TestALimitSaysWhenToComeBack(t *testing.T) {
	r := newRig(t)
	testrig.Must(t, os.WriteFile(filepath.Join(r.home.Dir(), "config.toml"), []byte("sends_per_hour = 1\n"), 0o600))
	for { // the hour may turn once
		_, container := r.mail("")
		request, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/envelopes", strings.NewReader(container)), httptest.NewRecorder()
		if r.handler.ServeHTTP(w, request); w.Code != http.StatusOK {
			testrig.Equal(t, "status", w.Code, http.StatusTooManyRequests)
			testrig.Equal(t, "Retry-After", w.Header().Get("Retry-After"), fmt.Sprint(testrig.Decode[postoffice.Delivery](t, w.Body.Bytes()).RetryAfter))
			r.conform(request, w)
			return
		}
		if testrig.Decode[postoffice.Status](t, r.call("bob", "GET /v1/status", "", "")).Seats[0].Unread > 2 {
			t.Fatal("nothing was limited")
		}
	}
}

func TestHealthFailsWithTheStore(t *testing.T) {
	r := newRig(t)
	testrig.Must(t, os.Truncate(filepath.Join(r.home.Dir(), "mail", "index.jsonl"), 10))
	testrig.Equal(t, "names a path", strings.Contains(string(r.call("", "GET /v1/health", "", refusal.Unhealthy)), r.home.Dir()), false)
}

func TestAWebPageCannotPost(t *testing.T) {
	r := newRig(t)
	request, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/envelopes", strings.NewReader("junk")), httptest.NewRecorder()
	request.Header.Set("Sec-Fetch-Site", "cross-site")
	r.handler.ServeHTTP(w, request)
	testrig.Equal(t, "status", w.Code, http.StatusForbidden)
}

func TestTheOfficeItselfDemandsThatPromotedMailWasOpened(t *testing.T) {
	r := newRig(t)
	record, err := sailang.Build(sailang.Fields{Kind: sailang.Goal, Claim: "ship"}.WithDefaults("alice", time.Now()))
	testrig.Must(t, err)
	bob, _ := r.home.Keys().Seat("bob")
	alice := r.draft("alice", "main").Key
	header := envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci", Created: time.Now()}
	env, err := envelope.Seal(header, record.Bytes(), alice, bob.Public().Sealing[0])
	testrig.Must(t, err)
	seats := directory{"alice": {Verifying: []envelope.VerifyingKey{alice.Public()}}, "bob": bob.Public()}
	verified, err := env.Verify(seats)
	testrig.Must(t, err)
	opened, err := verified.Open(seats, bob.Opening()...)
	testrig.Must(t, err)
	d := r.draft("bob", "main")
	d.Promote(opened, "why", promotion.Filing{}, nil)

	r.call("bob", "POST /v1/ledger/entries", r.submission(d), refusal.UnknownEnvelope)
	r.call("", "POST /v1/envelopes", string(env.Bytes()), "")
	r.call("bob", "POST /v1/ledger/entries", r.submission(d), refusal.NotOpened)
	r.call("bob", "POST /v1/messages/"+env.ID().Hex()+"/read", "", "")
	r.call("bob", "POST /v1/ledger/entries", r.submission(d), "")
}

type directory map[string]envelope.PublicKeys

func (d directory) Keys(seat string) envelope.PublicKeys { return d[seat] }
