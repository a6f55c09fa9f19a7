package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/wire"
	"github.com/saipost/saipost/promotion"
)

// rig holds every exchange to spec/openapi.yaml.
type rig struct {
	t         *testing.T
	handler   http.Handler
	spec      *openapi3.T
	router    routers.Router
	log       bytes.Buffer
	succeeded map[string]bool
	tokens    map[string]string // by seat; "operator" too
	home      home.Home
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, succeeded: map[string]bool{}, tokens: map[string]string{}}
	var err error
	r.spec, err = openapi3.NewLoader().LoadFromFile(testrig.Repository("spec/openapi.yaml"))
	testrig.Must(t, err)
	r.router, err = legacy.NewRouter(r.spec)
	testrig.Must(t, err)
	r.home, err = home.At(t.TempDir())
	testrig.Must(t, err)
	log := slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	_, err = local.Init(t.Context(), r.home, log)
	testrig.Must(t, err)
	o, release, err := local.Open(r.home, log, 1)
	testrig.Must(t, err)
	t.Cleanup(func() { testrig.Must(t, release()) })
	r.handler = Handler(t.Context(), o, log)

	key, err := r.home.Keys().Office()
	testrig.Must(t, err)
	r.login("operator", "", key)
	for _, seat := range []string{"alice", "bob", "carol"} {
		id, err := r.home.Keys().EnsureSeat(seat)
		testrig.Must(t, err)
		keys := encode(t, id.Public())
		r.call("operator", "POST /v1/seats", `{"seat":"`+seat+`",`+keys[1:], "")
		key, _ := id.Signing()
		r.login(seat, seat, key)
	}
	return r
}

func encode[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	testrig.Must(t, err)
	return string(data)
}

// login signs as the specification says to, without the office's own helper.
func (r *rig) login(as, seat string, key envelope.SigningKey) {
	challenge := testrig.Decode[wire.Challenge](r.t, r.call("", "POST /v1/challenges", encode(r.t, wire.ChallengeRequest{Seat: seat}), "")).Challenge
	login := wire.Login{Challenge: challenge, Key: key.Public(), Signature: key.Sign("SAIPOST-LOGIN-1", []byte(challenge))}
	r.tokens[as] = testrig.Decode[wire.Token](r.t, r.call("", "POST /v1/logins", encode(r.t, login), "")).Token
}

func (r *rig) mail(ttl envelope.TTL) (id, container string) {
	alice, _ := r.home.Keys().Seat("alice")
	bob, _ := r.home.Keys().Seat("bob")
	key, _ := alice.Signing()
	header := envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci", Created: time.Now(), TTL: ttl, Ref: envelope.Ref(envelope.Hash{}.String())}
	env, err := envelope.Seal(header, nil, key, bob.Public().Sealing[0])
	testrig.Must(r.t, err)
	return env.ID().Hex(), string(env.Bytes())
}

func (r *rig) draft(seat, space string) *promotion.Draft {
	office, _ := r.home.Keys().Office()
	id, _ := r.home.Keys().Seat(seat)
	key, _ := id.Signing()
	return &promotion.Draft{Office: office.Public().ID(), Space: space, Seat: seat, Key: key}
}

func (r *rig) submission(d *promotion.Draft) string {
	submission, err := d.Submission()
	testrig.Must(r.t, err)
	return encode(r.t, submission)
}

func (r *rig) claim(seat, space string) (id, submission string) {
	log := promotion.ExhibitOf([]byte("a log"))
	record, err := sailang.Build(sailang.Fields{Claim: "kept in " + space, Evidence: []envelope.Hash{log.Digest()}}.WithDefaults(seat, time.Now()))
	testrig.Must(r.t, err)
	d := r.draft(seat, space)
	d.Claim(record, "why", promotion.Filing{}, []promotion.Exhibit{log})
	return record.ID().Hex(), r.submission(d)
}

// call makes a request, and demands the refusal want or, if that is empty, success.
func (r *rig) call(as, route, body string, want refusal.Code) []byte {
	r.t.Helper()
	method, target, _ := strings.Cut(route, " ")
	request := func() *http.Request {
		request := httptest.NewRequestWithContext(r.t.Context(), method, target, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+r.tokens[as])
		return request
	}
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, request())
	status := http.StatusOK
	if want != "" {
		status = want.Status()
	}
	if w.Code != status || want != "" && !strings.Contains(w.Body.String(), `"code":"`+string(want)+`"`) {
		r.t.Fatalf("%s as %q: got %d %s, want %d %s", route, as, w.Code, w.Body, status, want)
	}
	if want != refusal.UnknownRoute {
		r.conform(request(), w)
	}
	return w.Body.Bytes()
}

func (r *rig) conform(request *http.Request, w *httptest.ResponseRecorder) {
	r.t.Helper()
	found, params, err := r.router.FindRoute(request)
	testrig.Must(r.t, err)
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: params, Route: found, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if w.Code == http.StatusOK {
		r.succeeded[found.Method+" "+found.Path] = true
		testrig.Must(r.t, openapi3filter.ValidateRequest(r.t.Context(), input))
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: w.Code, Header: w.Header()}
	testrig.Must(r.t, openapi3filter.ValidateResponse(r.t.Context(), response.SetBodyBytes(w.Body.Bytes())))
	described := found.Operation.Responses.Status(w.Code)
	if described == nil {
		described = found.Operation.Responses.Default()
	}
	r.allDescribed(w.Body.Bytes(), described.Value.Content.Get("application/json").Schema.Value)
}

// allDescribed fails on a member that the schema lacks. The specification
// itself must allow those, as later versions may add some.
func (r *rig) allDescribed(value json.RawMessage, schema *openapi3.Schema) {
	switch value[0] {
	case '[':
		for _, element := range testrig.Decode[[]json.RawMessage](r.t, value) {
			r.allDescribed(element, schema.Items.Value)
		}
	case '{':
		properties := openapi3.Schemas{}
		for parts := (openapi3.SchemaRefs{{Value: schema}}); len(parts) > 0; parts = append(parts[1:], parts[0].Value.AllOf...) {
			maps.Copy(properties, parts[0].Value.Properties)
		}
		for name, member := range testrig.Decode[map[string]json.RawMessage](r.t, value) {
			if properties[name] != nil {
				r.allDescribed(member, properties[name].Value)
			} else if schema.AdditionalProperties.Has == nil { // unless another page defines the rest
				r.t.Fatalf("the specification lacks %q of %s", name, value)
			}
		}
	}
}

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
		{"", "POST /v1/envelopes", container, ""},
		{"", "POST /v1/envelopes", container, ""},
		{"", "POST /v1/envelopes", brief, ""},
		{"", "POST /v1/envelopes", "a secret payload", refusal.BadVersion},
		{"", "POST /v1/envelopes", strings.Repeat("x", envelope.MaxContainer+1), refusal.ContainerOversize},
		{"bob", "GET /v1/seats", "", ""},
		{"bob", "GET /v1/seats/ALICE", "", ""},
		{"bob", "GET /v1/seats/bob/settings", "", ""},
		{"bob", "PATCH /v1/seats/bob/settings", `{"ttl_seconds":604800,"open_budget":1,"add":[{"field":"kind","value":"warning","verdict":"OPEN_R2"}]}`, ""},
		{"bob", "GET /v1/messages?wait_ms=50000&since=2026-01-01T00:00:00Z&raise=" + id + "%3DOPEN_R3", "", ""},
		{"carol", "GET /v1/messages?wait_ms=1", "", ""},
		{"bob", "POST /v1/messages/" + id + "/fetch", "", ""},
		{"bob", "POST /v1/messages/" + id + "/fetch", "", refusal.OpenBudgetExhausted},
		{"bob", "POST /v1/messages/" + id + "/read", "", ""},
		{"bob", "POST /v1/messages/" + id[:8] + "/keep", "{}", ""},
		{"alice", "GET /v1/messages/sha256:" + id, "", ""},
		{"operator", "GET /v1/status", "", ""},
		{"operator", "POST /v1/sweeps", `{"dryrun":true}`, refusal.BadRequest},
		{"operator", "POST /v1/sweeps", `{} {"dry_run":true}`, refusal.BadRequest},
		{"operator", "POST /v1/sweeps", strings.Repeat(" ", maxJSON+1), refusal.RequestTooBig},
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
		{"bob", "GET /v1/ledger/subject?id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/content?id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/why?policy=v5&id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/why?id=" + claim, "", refusal.PolicyRequired},
		{"bob", "GET /v1/ledger/receipt?policy=v5&id=" + claim, "", ""},
		{"bob", "GET /v1/ledger/export", "", ""},
		{"bob", "GET /v1/ledger/export?size=99", "", refusal.BadCursor},
		{"bob", "POST /v1/ledger/audits", "", ""},
		{"operator", "POST /v1/checks", `{"rebuild":true}`, ""},
		{"operator", "GET /v1/quarantine", "", ""},
		{"operator", "GET /v1/quarantine/" + junk, "", ""},
		{"operator", "POST /v1/quarantine/retry", `{"all":true}`, ""},
		{"operator", "POST /v1/quarantine/purge", `{}`, refusal.BadRequest},
		{"operator", "POST /v1/quarantine/purge", `{"ids":["` + junk + `"]}`, ""},
		{"bob", "GET /v1/messages?sender=alice", "", refusal.BadRequest},
		{"bob", "GET /v1/messages?limit=10001", "", refusal.BadBudget},
		{"bob", "DELETE /v1/messages", "", refusal.UnknownRoute},
	} {
		r.call(c.as, c.route, c.body, c.want)
	}

	var served, described []string
	for _, route := range new(api).routes() {
		served = append(served, fmt.Sprint(route.pattern, " public:", route.public, " tested:", r.succeeded[route.pattern]))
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

func TestEveryQueryParameterIsDescribed(t *testing.T) {
	now := time.Now()
	query := wire.Scan{WaitMillis: 1, Query: postoffice.Query{
		To: "a", From: "a", Kind: "a", Topic: "a", State: "a", Since: now, Until: now, Cursor: "a", Limit: 1, Budget: 1, Raise: map[string]postoffice.Verdict{"a": "a"},
	}}.Encode()
	parameters := newRig(t).spec.Paths.Find("/v1/messages").Get.Parameters
	testrig.Equal(t, "parameters", len(parameters), strings.Count(query, "&")+1)
	for _, parameter := range parameters {
		testrig.Equal(t, parameter.Value.Name, strings.Contains("&"+query, "&"+parameter.Value.Name+"="), true)
	}
}

func TestASeatIsConfinedToItsOwnMail(t *testing.T) {
	r := newRig(t)
	id, container := r.mail("")
	r.call("", "POST /v1/envelopes", container, "")
	for _, route := range new(api).routes() {
		if !route.public {
			r.call("", strings.NewReplacer("{id}", id, "{seat}", "bob").Replace(route.pattern), "", refusal.LoginRequired)
		}
	}
	for _, route := range []string{"GET /v1/messages?to=bob", "GET /v1/seats/bob/settings", "PATCH /v1/seats/bob/settings", "POST /v1/seats", "POST /v1/checks", "GET /v1/quarantine", "GET /v1/quarantine/" + id} {
		r.call("alice", route, "", refusal.Forbidden)
	}
	for _, action := range []string{"retry", "purge"} {
		r.call("alice", "POST /v1/quarantine/"+action, `{"all":true}`, refusal.Forbidden)
	}
	for _, action := range []string{"fetch", "read", "keep"} {
		r.call("alice", "POST /v1/messages/"+id+"/"+action, "", refusal.UnknownEnvelope)
		r.call("carol", "POST /v1/messages/"+id+"/"+action, "", refusal.UnknownEnvelope)
	}
	r.call("operator", "POST /v1/messages/"+id+"/fetch", "", refusal.SeatRequired)
	r.call("operator", "POST /v1/messages/"+id+"/read", "", refusal.SeatRequired)
	r.call("carol", "GET /v1/messages/"+id, "", refusal.UnknownEnvelope)
	for _, route := range []string{"GET /v1/messages?state=all", "GET /v1/status"} {
		testrig.Equal(t, route+" shows bob", bytes.Contains(r.call("carol", route, "", ""), []byte(`"bob"`)), false)
	}
}

func TestAWebPageCannotPost(t *testing.T) {
	r := newRig(t)
	request, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/envelopes", strings.NewReader("junk")), httptest.NewRecorder()
	request.Header.Set("Sec-Fetch-Site", "cross-site")
	r.handler.ServeHTTP(w, request)
	testrig.Equal(t, "status", w.Code, http.StatusForbidden)
}

func TestNothingCrossesASpace(t *testing.T) {
	r := newRig(t)
	claim, submission := r.claim("bob", "research")
	r.call("bob", "POST /v1/ledger/entries", submission, refusal.NotAMember)
	r.call("bob", "POST /v1/seats/bob/placings", `{"admit":"research"}`, refusal.Forbidden)
	r.call("operator", "POST /v1/seats/bob/placings", `{"admit":"research"}`, "")
	for _, other := range []string{"alice", "operator"} {
		r.call(other, "POST /v1/ledger/entries", submission, refusal.NotAllowed)
	}
	r.call("bob", "POST /v1/ledger/entries", submission, "")
	for _, what := range []string{"log", "claims", "subject", "content", "why", "receipt", "export"} {
		r.call("alice", "GET /v1/ledger/"+what+"?space=Research&policy=v5&id="+claim, "", refusal.NotAMember)
	}
	r.call("alice", "GET /v1/ledger/subject?id="+claim, "", refusal.UnknownEntry)
	for seat, sees := range map[string]bool{"alice": false, "operator": true} {
		testrig.Equal(t, "in the export of "+seat, bytes.Contains(r.call(seat, "GET /v1/ledger/export", "", ""), []byte(claim)), sees)
	}
	r.call("operator", "POST /v1/seats/bob/placings", `{"expel":"research"}`, "")
	r.call("bob", "GET /v1/ledger/log?space=research", "", refusal.NotAMember)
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
