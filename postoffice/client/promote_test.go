package client_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion"
)

var madeUpToken = "gh" + "p_" + strings.Repeat("aB3", 12)

// watched is an office that alice and bob reach through a proxy, which keeps every request.
type watched struct {
	t          *testing.T
	alice, bob *client.Client
	mu         sync.Mutex
	requests   []string
}

func watch(t *testing.T) *watched {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	w, options := &watched{t: t}, newOffice(t)
	address, _ := serve(t, server.Options{Home: options.Home, Listen: "127.0.0.1:0"})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.requests = append(w.requests, fmt.Sprintf("%s %s %.200s", r.Method, r.URL, body))
		w.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(out, r)
	}))
	t.Cleanup(front.Close)
	options.Office = front.URL
	w.alice, w.bob = connect(t, options, "alice"), connect(t, options, "bob")
	return w
}

// heard returns the requests since it was last called.
func (w *watched) heard() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := strings.Join(w.requests, "\n")
	w.requests = nil
	return all
}

// opened has alice seal a payload, with no check of it, and bob open it.
func (w *watched) opened(payload []byte) string {
	ctx := w.t.Context()
	sealed := must(w.alice.Seal(ctx, client.Letter{To: []string{"bob"}, Payload: payload}))[0]
	must(w.alice.Deliver(ctx, sealed.Bytes()))
	return w.open(sealed.ID())
}

func (w *watched) open(id envelope.Hash) string {
	testrig.Must(w.t, w.bob.Open(w.t.Context(), id.Hex(), func(client.Opened) error { return nil }))
	return id.Hex()
}

func recordOf(f sailang.Fields, evidence ...promotion.Exhibit) sailang.Record {
	for _, x := range evidence {
		f.Evidence = append(f.Evidence, x.Digest())
	}
	return must(sailang.Build(f.WithDefaults("alice", time.Now())))
}

func TestADryRunOrARefusalAsksTheSameWhateverTheMessageSays(t *testing.T) {
	w, ctx := watch(t), t.Context()
	l, log := w.bob.Ledger(""), promotion.Cite(envelope.HashOf([]byte("log")))
	filed, erased := recordOf(sailang.Fields{Claim: "filed"}, log), recordOf(sailang.Fields{Claim: "erased"}, log)
	must(l.Claim(ctx, filed, client.Assertion{Filing: promotion.Filing{Scope: "ci"}}))
	must(l.Erase(ctx, must(l.Claim(ctx, erased, client.Assertion{})).Entry.Hex(), ""))
	linked := recordOf(sailang.Fields{Claim: "linked", Refutes: new(filed.ID())}, log)

	why, elsewhere := client.Assertion{Reason: "why"}, client.Assertion{Reason: "why", Filing: promotion.Filing{Scope: "b"}}
	promote := func(payload []byte, a client.Assertion, dryRun bool) (client.Promoted, string, error) {
		id := w.opened(payload)
		must(w.bob.Checkpoint(ctx))
		w.heard()
		p, err := l.Promote(ctx, id, a, dryRun)
		return p, strings.ReplaceAll(w.heard(), id, "MESSAGE"), err
	}
	for _, dryRun := range []bool{true, false} {
		for name, c := range map[string]struct {
			payload []byte
			client.Assertion
			want refusal.Code
		}{
			"no evidence":    {recordOf(sailang.Fields{Claim: "bare", Supports: new(filed.ID())}).Bytes(), why, refusal.EvidenceRequired},
			"a credential":   {recordOf(sailang.Fields{Claim: madeUpToken}, log).Bytes(), why, refusal.SecretFound},
			"in the reason":  {linked.Bytes(), client.Assertion{Reason: madeUpToken}, refusal.SecretFound},
			"erased":         {erased.Bytes(), why, refusal.ContentErased},
			"another filing": {filed.Bytes(), elsewhere, refusal.LedgerConflict},
			"other evidence": {linked.Bytes(), client.Assertion{Reason: "why", Evidence: []promotion.Exhibit{promotion.ExhibitOf(nil)}}, refusal.EvidenceMismatch},
		} {
			_, forProse, _ := promote([]byte("only prose"), c.Assertion, dryRun)
			_, requests, err := promote(c.payload, c.Assertion, dryRun)
			testrig.Refused(t, err, c.want)
			testrig.Equal(t, fmt.Sprint("requests: ", name, ", dry run ", dryRun), requests, forProse)
		}
	}
	_, forProse, _ := promote([]byte("only prose"), why, true)
	for _, record := range []sailang.Record{linked, filed} {
		p, requests, err := promote(record.Bytes(), why, true)
		testrig.Must(t, err)
		testrig.Equal(t, "the requests of a dry run", requests, forProse)
		testrig.Equal(t, "the scope that it foresees", p.Filed.Scope, "ci")
	}
	p, requests, err := promote(linked.Bytes(), why, false)
	testrig.Must(t, err)
	testrig.Equal(t, "the scope that it gets", p.Filed.Scope, "ci")
	testrig.Equal(t, "a promotion is heard", strings.Contains(requests, linked.ID().Hex()), true)
}

func TestWhateverIsSentCanBePromoted(t *testing.T) {
	w, ctx := watch(t), t.Context()
	file := func(text string) promotion.Exhibit { return promotion.ExhibitOf([]byte(text)) }
	log, fact := file("log"), func(claim string) sailang.Fields { return sailang.Fields{Claim: claim} }
	var most, tooMany []promotion.Exhibit
	for i := range promotion.MaxCites + 1 {
		tooMany = append(tooMany, promotion.Cite(envelope.HashOf(fmt.Append(nil, i))))
	}
	most = tooMany[1:]
	allowing := w.bob.Ledger("")
	allowing.AllowSecret = "made up"
	oddScope := recordOf(fact("in an odd scope"), log)
	must(allowing.Claim(ctx, oddScope, client.Assertion{Filing: promotion.Filing{Scope: madeUpToken}}))
	unknown := envelope.HashOf([]byte("not in the ledger"))
	saved := func(text string, edits ...string) []byte {
		return []byte(strings.NewReplacer(edits...).Replace(string(recordOf(fact(text), log).Bytes())))
	}

	type letter struct {
		payload  []byte
		evidence []promotion.Exhibit
	}
	with := func(f sailang.Fields, evidence ...promotion.Exhibit) letter {
		return letter{recordOf(f, evidence...).Bytes(), evidence}
	}
	cited := func(f sailang.Fields, evidence ...promotion.Exhibit) letter {
		return letter{payload: with(f, evidence...).payload}
	}
	for name, c := range map[string]struct {
		letter
		want refusal.Code
	}{
		"empty evidence":           {letter: with(fact("empty"), file(""))},
		"the same evidence twice":  {letter: with(fact("twice"), log, log)},
		"evidence in parts":        {letter: with(fact("long"), file(strings.Repeat("a line\n", 80_000)))},
		"a credential in evidence": {letter: with(fact("leaky"), file(madeUpToken))},
		"the most evidence":        {letter: with(fact("much"), most...)},
		"the longest record":       {letter: with(fact(strings.Repeat("w", sailang.MaxRecord-400)), log)},
		"a goal":                   {letter: with(sailang.Fields{Kind: sailang.Goal, Claim: "ship"})},
		"a bare hypothesis":        {letter: with(sailang.Fields{Claim: "perhaps", Falsify: "not"})},
		"links to nothing":         {letter: with(sailang.Fields{Claim: "a", Supports: &unknown, Conflicts: &unknown}, log)},
		"a link into an odd scope": {letter: with(sailang.Fields{Claim: "b", Refutes: new(oddScope.ID())}, log)},
		"CRLF and a BOM":           {letter: letter{payload: saved("saved", "\n", "\r\n", "SAIL1", "\ufeffSAIL1")}},

		"a bare fact":          {with(fact("trust me")), refusal.EvidenceRequired},
		"a credential":         {cited(fact("use "+madeUpToken), log), refusal.SecretFound},
		"too much evidence":    {cited(fact("more"), tooMany...), refusal.ContentOversize},
		"a digest of zeros":    {cited(fact("zeros"), promotion.Cite(envelope.Hash{})), refusal.BadEntry},
		"evidence not cited":   {letter{with(fact("c"), log).payload, []promotion.Exhibit{file("x")}}, refusal.EvidenceMismatch},
		"a record with a flaw": {letter{payload: saved("flawed", "U2", "U9")}, refusal.BadStatus},
	} {
		t.Run(name, func(t *testing.T) {
			sent, err := w.alice.Send(ctx, client.Letter{To: []string{"bob"}, Payload: c.payload, Evidence: c.evidence})
			if c.want != "" {
				testrig.Refused(t, err, c.want)
				return
			}
			testrig.Must(t, err)
			p, err := w.bob.Ledger("").Promote(ctx, w.open(sent[0].ID), client.Assertion{Reason: "why"}, false)
			testrig.Must(t, err)
			testrig.Equal(t, "written", p.Written, true)
			for _, x := range c.evidence {
				if _, here := x.Bytes(); here {
					must(w.bob.Ledger("").Content(ctx, x.Digest().Hex()))
				}
			}
		})
	}
}
