package client_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion"
)

// link is a proxy before an office. While it is down, requests get no answer: before the office has seen them, or after.
type link struct{ down, losesAnswers atomic.Bool }

func (l *link) to(t *testing.T, options client.Options) client.Options {
	address, _ := serve(t, server.Options{Home: options.Home, Listen: "127.0.0.1:0"})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lost := l.losesAnswers.Load() && r.URL.Path == "/v1/envelopes"
		if lost {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		if lost || l.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	options.Office = front.URL
	return options
}

func TestQueuedMailArrivesOnceAndInOrder(t *testing.T) {
	var l link
	ctx, local := t.Context(), newOffice(t)
	remote := l.to(t, local)
	queue := func(text, key string) postoffice.Delivery {
		sent, err := connect(t, remote, "alice").Send(ctx, client.Letter{To: []string{"bob"}, Payload: []byte(text), Key: key, Queue: true})
		testrig.Must(t, err)
		testrig.Equal(t, text, sent[0].Status, postoffice.Queued)
		return sent[0]
	}
	l.losesAnswers.Store(true)
	want := []envelope.Hash{queue("its answer is lost", "").ID}
	l.down.Store(true)
	want = append(want, queue("a secret", "k").ID, queue("the last", "").ID)
	testrig.Equal(t, "a retry", queue("a secret", "k").ID, want[1])
	alice := connect(t, remote, "alice")
	_, err := alice.Send(ctx, client.Letter{To: []string{"bob"}, Payload: []byte("other words"), Key: "k", Queue: true})
	testrig.Refused(t, err, refusal.IdempotencyConflict)
	_, err = alice.Drop(ctx, queue("given up", "").ID.Hex())
	testrig.Must(t, err)
	_, err = alice.Flush(ctx)
	testrig.Refused(t, err, refusal.OfficeUnreachable)
	testrig.Equal(t, "files with the text", len(testrig.FilesHolding(t, local.Home, []byte("a secret"))), 0)

	for seat, count := range map[string]int{"alice": len(want), "bob": 0} {
		all, err := connect(t, local, seat).Outbox(ctx)
		testrig.Must(t, err)
		testrig.Equal(t, "listed without the URL", len(all), count)
		testrig.Equal(t, "another URL", slices.ContainsFunc(all, func(w client.Waiting) bool { return w.Office != remote.Office }), false)
	}

	l.down.Store(false)
	l.losesAnswers.Store(false)
	_, err = alice.Status(ctx) // any call sends what waits
	testrig.Must(t, err)
	page, err := connect(t, local, "bob").Scan(ctx, postoffice.Query{})
	testrig.Must(t, err)
	testrig.Equal(t, "arrived", slices.EqualFunc(page.Items, want, func(item postoffice.Item, id envelope.Hash) bool { return item.ID == id }), true)
	left, err := alice.Outbox(ctx)
	testrig.Must(t, err)
	testrig.Equal(t, "left", len(left), 0)
}

func TestTheOutboxKeepsWhatIsRefused(t *testing.T) {
	var l link
	ctx, local := t.Context(), newOffice(t)
	alice, operator := connect(t, l.to(t, local), "alice"), connect(t, local, "")
	l.down.Store(true)
	_, err := alice.Send(ctx, client.Letter{To: []string{"bob"}, Queue: true})
	testrig.Must(t, err)
	l.down.Store(false)
	for round, want := range []postoffice.Outcome{postoffice.Quarantined, postoffice.Accepted} {
		_, err = operator.Place(ctx, "bob", roster.Placing{Retired: new(round == 0)})
		testrig.Must(t, err)
		sent, err := alice.Flush(ctx)
		testrig.Must(t, err)
		testrig.Equal(t, "status", sent[0].Status, want)
	}
}

func TestAQueuedMessageDoesNotArriveWithoutItsEvidence(t *testing.T) {
	var l link
	ctx, local := t.Context(), newOffice(t)
	alice, log := connect(t, l.to(t, local), "alice"), promotion.ExhibitOf([]byte("FAIL"))
	record, err := sailang.Build(sailang.Fields{Claim: "It fails", Evidence: []envelope.Hash{log.Digest()}}.WithDefaults("alice", time.Now()))
	testrig.Must(t, err)
	l.losesAnswers.Store(true) // so only the part arrives
	_, err = alice.Send(ctx, client.Letter{To: []string{"bob"}, TTL: "0H", Payload: record.Bytes(), Evidence: []promotion.Exhibit{log}, Queue: true})
	testrig.Must(t, err)
	_, err = connect(t, local, "").Sweep(ctx, postoffice.Sweep{})
	testrig.Must(t, err)
	l.losesAnswers.Store(false)
	sent, err := alice.Flush(ctx)
	testrig.Must(t, err)
	testrig.Refused(t, sent[0].Err(), refusal.AlreadyExpired)
}
