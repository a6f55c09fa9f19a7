package api

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// The input is a request to an office that keeps what earlier ones did. ID in it stands for a message's id, and CLAIM for a claim's.
func FuzzRequests(f *testing.F) {
	r := newRig(f)
	id, container := r.mail("")
	claim, submission := r.claim("bob", "main")
	r.call("", "POST /v1/envelopes", container, "")
	r.call("bob", "POST /v1/ledger/entries", submission, "")
	spelled, routes := strings.NewReplacer("ID", id, "CLAIM", claim), (&API{}).routes()

	const at, keys = `"2030-01-01T00:00:00Z"`, `"ed25519":["ID"],"x25519":["ID"]`
	samples := map[string]string{
		"POST /v1/challenges":               `{"seat":"bob"}`,
		"POST /v1/logins":                   `{"challenge":"a~b~1~c~d","ed25519_public":"ID","signature":"AAAA"}`,
		"POST /v1/envelopes":                container,
		"POST /v1/sends":                    encode(f, op.Send{Container: []byte(container)}),
		"POST /v1/seats":                    `{"seat":"dan","role":"agent",` + keys + `}`,
		"POST /v1/seats/{seat}/placings":    `{"admit":"lab"}`,
		"POST /v1/seats/{seat}/rotations":   encode(f, roster.Rotation{}),
		"POST /v1/seats/{seat}/revocations": `{"ids":["ID"]}`,
		"PATCH /v1/seats/{seat}/settings":   `{"ttl_seconds":7200,"open_budget":3,"add":[{"field":"topic","value":"ci","verdict":"IGNORE"}],"remove":[{"field":"kind","value":"warning"}]}`,
		"GET /v1/messages":                  "to=bob&from=alice&kind=warning&topic=ci&state=all&limit=5&budget=9&backward=true&since=2020-01-01T00:00:00Z&raise=ID%3DOPEN_R2",
		"GET /v1/messages/{id}/thread":      "limit=1&cursor=00",
		"POST /v1/messages/{id}/fetch":      `{"peek":true}`,
		"POST /v1/messages/{id}/audit":      `{"reason":"why"}`,
		"POST /v1/messages/{id}/keep":       `{"until":` + at + `}`,
		"POST /v1/sweeps":                   `{"dry_run":true,"at":` + at + `}`,
		"POST /v1/quarantine/retry":         `{"ids":["ID"]}`,
		"POST /v1/quarantine/purge":         `{"all":true}`,
		"POST /v1/legacies":                 encode(f, op.Adoption{Sealed: []byte(container)}),
		"GET /v1/legacies":                  "subject_tag=sha256:ID",
		"POST /v1/exports":                  encode(f, op.Export{After: 1}),
		"POST /v1/ledger/entries":           submission,
		"POST /v1/ledger/recalls":           `{"text":"kept","vector":[1],"limit":2,"before":9,"hop":true,"since":` + at + `,"max_age_seconds":5,"attesters":["bob"]}`,
		"POST /v1/imports": `{"messages":[{"id":"sha256:CLAIM","from":"alice","to":"bob","kind":"WARNING","topic":"ci","created":` + at +
			`,"received_at":"2020-01-01T00:00:00Z","expired_at":` + at + `,"effective_ttl_seconds":1}],"quarantine":[{"code":"X","bytes_b64":"AAAA"}]}`,
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route.Route, " ")
		path = strings.NewReplacer("{seat}", "carol", "{id}", "ID", "{entry}", "sha256:ID", "{key}", "sha256:ID", "{content}", "sha256:ID").Replace(path)
		sample := samples[route.Route]
		if method == http.MethodGet && strings.HasPrefix(path, "/v1/ledger/") {
			sample = sampleQuery(route.Info, "space=main&id=CLAIM&policy=v5&name=A.md&from=1&size=2&limit=3&revision=1&epoch=0")
		}
		for _, as := range []bool{false, true} {
			f.Add(as, method+" "+path, sample)
			for _, unwritable := range []string{`"9999-12-31T23:59:59-05:00"`, `"2030-01-01T00:00:00+24:00"`} {
				if strings.Contains(sample, at) {
					f.Add(as, method+" "+path, strings.NewReplacer(at, unwritable, "CLAIM", envelope.HashOf([]byte(unwritable)).Hex()).Replace(sample))
				}
			}
		}
	}

	f.Fuzz(func(t *testing.T, operator bool, route, input string) {
		method, path, _ := strings.Cut(spelled.Replace(route), " ")
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		request.Method, request.URL.Path, request.RequestURI = method, path, path
		if input = spelled.Replace(input); method == http.MethodGet {
			request.URL.RawQuery = input
		} else {
			request.Body = io.NopCloser(strings.NewReader(input))
		}
		writesBack(t, op.GetDecision, input)
		writesBack(t, op.ListChanges, input)
		var scan op.Scan
		if testrig.Accepted(t, op.ScanMail.ParseTarget(&scan, nil, input)) && scan.WaitMillis > 0 {
			return // it would rightly wait
		}
		request.Header.Set("Authorization", "Bearer "+r.tokens[map[bool]string{false: "bob", true: "operator"}[operator]])
		w := httptest.NewRecorder()
		r.handler.ServeHTTP(w, request)
		r.log.Reset()
		switch {
		case w.Code >= http.StatusInternalServerError:
			t.Fatalf("the office took the fault on itself: %d %s", w.Code, w.Body)
		case w.Code == http.StatusOK:
			testrig.Equal(t, "the answer is JSON", json.Valid(w.Body.Bytes()), true)
		case w.Code >= http.StatusBadRequest && path != "*": // net/http itself answers that, and redirects to a clean path
			refused := cmp.Or(testrig.Decode[op.Refusal](t, w.Body.Bytes()).Error, new(testrig.Decode[refusal.Error](t, w.Body.Bytes())))
			testrig.Accepted(t, refused)
			testrig.Equal(t, "status", w.Code, refused.Code.Status())
		}
	})
}

// writesBack demands that a query which is accepted means the same once the client has written it.
func writesBack[In, Out any](t *testing.T, o op.Op[In, Out], query string) {
	var in, again In
	if !testrig.Accepted(t, o.ParseTarget(&in, nil, query)) {
		return
	}
	target, err := o.Target(in)
	if testrig.Accepted(t, err) {
		_, query, _ = strings.Cut(target, "?")
		testrig.Must(t, o.ParseTarget(&again, nil, query))
		testrig.Equal(t, "a query, written back", reflect.DeepEqual(again, in), true)
	}
}
