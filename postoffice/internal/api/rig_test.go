package api

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion"
)

// rig holds every exchange to spec/openapi.yaml.
type rig struct {
	t         testing.TB
	handler   http.Handler
	spec      *openapi3.T
	router    routers.Router
	log       bytes.Buffer
	succeeded map[string]bool
	tokens    map[string]string // by seat; "operator" too
	home      home.Home
}

func newRig(t testing.TB) *rig {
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
		id, err := r.home.Keys().EnsureSeatIn(seat, keys.File)
		testrig.Must(t, err)
		keys := encode(t, id.Public())
		r.call("operator", "POST /v1/seats", `{"seat":"`+seat+`",`+keys[1:], "")
		key, _ := id.Signing()
		r.login(seat, seat, key)
	}
	return r
}

func encode[T any](t testing.TB, value T) string {
	data, err := json.Marshal(value)
	testrig.Must(t, err)
	return string(data)
}

func (r *rig) challenge(seat string) string {
	return testrig.Decode[op.Challenge](r.t, r.call("", "POST /v1/challenges", encode(r.t, op.ChallengeRequest{Seat: seat}), "")).Challenge
}

// answering signs as the specification says to, without the office's own helper.
func (r *rig) answering(seat string, key envelope.SigningKey) string {
	challenge := r.challenge(seat)
	return encode(r.t, op.Login{Challenge: challenge, Key: key.Public(), Signature: key.Sign("SAIPOST-LOGIN-1", []byte(challenge))})
}

func (r *rig) login(as, seat string, key envelope.SigningKey) {
	r.tokens[as] = testrig.Decode[op.Token](r.t, r.call("", "POST /v1/logins", r.answering(seat, key), "")).Token
}

func (r *rig) seal(header envelope.Header) envelope.Parsed {
	to, _ := r.home.Keys().Seat(header.To)
	header.Created = time.Now()
	env, err := envelope.Seal(header, nil, r.draft(header.From, "main").Key, to.Public().Sealing[0])
	testrig.Must(r.t, err)
	return env
}

func (r *rig) mail(ttl envelope.TTL) (id, container string) {
	env := r.seal(envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci", TTL: ttl, Ref: envelope.Ref(envelope.Hash{}.String())})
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
		if token, ok := r.tokens[as]; ok {
			request.Header.Set("Authorization", "Bearer "+token)
		}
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
