package client_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/server"
)

// door is one of several URLs of an office.
type door struct {
	*httptest.Server
	shut     atomic.Bool
	inDoubt  atomic.Bool // a delivery is stored, and answered as a daemon does that has lost its database meanwhile
	requests atomic.Int64
	waits    atomic.Int64
}

func doors(t *testing.T, home string, count int) (all []*door) {
	address, _ := serve(t, server.Options{Home: home, Listen: "127.0.0.1:0"})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	for range count {
		d := new(door)
		d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if d.requests.Add(1); r.URL.Path == "/v1/messages" {
				d.waits.Add(1)
			}
			switch {
			case d.shut.Load():
				panic(http.ErrAbortHandler)
			case d.inDoubt.Load() && r.URL.Path == "/v1/envelopes":
				proxy.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusServiceUnavailable)
				_ = json.NewEncoder(w).Encode(postoffice.Delivery{Status: postoffice.Refused, Error: *refusal.DatabaseUnavailable.New("gone")})
			default:
				proxy.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(d.Close)
		all = append(all, d)
	}
	return all
}

func through(options client.Options, doors ...*door) client.Options {
	var urls []string
	for _, d := range doors {
		urls = append(urls, d.URL)
	}
	options.Office = strings.Join(urls, ", ") + ","
	return options
}

var toBob = client.Letter{To: []string{"bob"}, Payload: []byte("hello")}

func TestFailoverSendsOnceAndStaysWithTheDaemonThatWorks(t *testing.T) {
	ctx, local := t.Context(), newOffice(t)
	d := doors(t, local.Home, 3)
	d[0].inDoubt.Store(true)
	d[1].shut.Store(true)
	alice := connect(t, through(local, d...), "alice")
	send := func(c *client.Client) postoffice.Delivery {
		sent, err := c.Send(ctx, toBob)
		testrig.Must(t, err)
		return sent[0]
	}
	testrig.Equal(t, "status", send(alice).Status, postoffice.Accepted)
	tried := d[0].requests.Load() + d[1].requests.Load()
	send(alice)
	send(connect(t, through(local, d...), "alice"))
	testrig.Equal(t, "requests to those that failed", d[0].requests.Load()+d[1].requests.Load(), tried)
	page, err := connect(t, local, "bob").Scan(ctx, postoffice.Query{})
	testrig.Must(t, err)
	testrig.Equal(t, "messages", len(page.Items), 3)

	d[2].shut.Store(true)
	testrig.Refused(t, send(alice).Err(), refusal.DatabaseUnavailable)
	d[0].shut.Store(true)
	testrig.Refused(t, alice.Health(ctx), refusal.OfficeUnreachable)
}

// On PostgreSQL, mail for a seat that is held fails alone. Whoever is told that the rest failed too sends it twice.
func TestASendReportsWhatWentAfterARecipientThatMustWait(t *testing.T) {
	ctx, local := t.Context(), newOffice(t)
	address, _ := serve(t, server.Options{Home: local.Home, Listen: "127.0.0.1:0"})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	holdsFirst := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != op.DeliverBatch.Path() {
			proxy.ServeHTTP(w, r)
			return
		}
		containers := must(op.SplitBatch(must(io.ReadAll(r.Body))))
		held := postoffice.Delivery{Status: postoffice.Refused, Error: *refusal.DatabaseUnavailable.New("held")}
		rest := must(connect(t, local, "alice").Deliver(ctx, containers[2:]...)) // past the first message and its cover
		_ = json.NewEncoder(w).Encode(op.Deliveries{Deliveries: append([]postoffice.Delivery{held, held}, rest...)})
	}))
	defer holdsFirst.Close()

	alice := connect(t, through(local, &door{Server: holdsFirst}), "alice")
	sent := must(alice.Send(ctx, client.Letter{To: []string{"alice", "bob"}, Payload: []byte("hello")}))
	testrig.Equal(t, "messages of bob", len(must(connect(t, local, "bob").Scan(ctx, postoffice.Query{})).Items), 1)
	testrig.Equal(t, "deliveries", len(sent), 2)
	testrig.Refused(t, sent[0].Err(), refusal.DatabaseUnavailable)
	testrig.Equal(t, "the delivery to bob", sent[1].Status, postoffice.Accepted)
}

func TestAWaitCarriesOnAtAnotherDaemon(t *testing.T) {
	ctx, local := t.Context(), newOffice(t)
	d, alice := doors(t, local.Home, 2), connect(t, local, "alice")
	bob := connect(t, through(local, d...), "bob")
	_, err := alice.Send(ctx, toBob)
	testrig.Must(t, err)
	before, err := bob.Scan(ctx, postoffice.Query{})
	testrig.Must(t, err)
	woken := make(chan postoffice.Page)
	go func() {
		page, _ := bob.Wait(ctx, postoffice.Query{Cursor: before.Cursor}, time.Minute)
		woken <- page
	}()
	for d[0].waits.Load() < 2 {
		time.Sleep(time.Millisecond)
	}
	d[0].shut.Store(true)
	d[0].CloseClientConnections()
	sent, err := alice.Send(ctx, toBob)
	testrig.Must(t, err)
	page := <-woken
	testrig.Equal(t, "woken by the new message alone", len(page.Items) == 1 && page.Items[0].ID == sent[0].ID, true)
}

func TestEveryURLMustBeTheSameOffice(t *testing.T) {
	ctx, local := t.Context(), newOffice(t)
	ours, theirs := doors(t, local.Home, 1)[0], doors(t, newOffice(t).Home, 1)[0]
	alice := connect(t, through(local, ours, theirs), "alice")
	_, err := alice.Status(ctx)
	testrig.Must(t, err)
	ours.shut.Store(true)
	_, err = alice.Deliver(ctx, []byte("needs no login"))
	testrig.Refused(t, err, refusal.OfficeKeyChanged)
	testrig.Equal(t, "requests to the other office, which only asked for its key", theirs.requests.Load(), 1)
}

func TestWhatIsKeptForAnOfficeFollowsItsURLs(t *testing.T) {
	ctx, local := t.Context(), newOffice(t)
	local.State = t.TempDir()
	empty := filepath.Join(t.TempDir(), "as it was")
	testrig.Must(t, os.CopyFS(empty, os.DirFS(local.Home)))
	testrig.Must(t, os.Chmod(filepath.Join(empty, "keys", "office.key"), 0o600))
	d := doors(t, local.Home, 3)
	_, err := connect(t, through(local, d[0]), "alice").Ledger("").Remember(ctx, client.Memory{Text: "It was green"})
	testrig.Must(t, err)
	for _, apart := range d[:2] {
		apart.shut.Store(true)
		_, err := connect(t, through(local, apart), "alice").Send(ctx, client.Letter{To: toBob.To, Queue: true})
		testrig.Must(t, err)
	}
	for _, list := range [][]*door{{d[0], d[1]}, {d[1], d[0]}, {d[2], d[1]}, {d[2]}} {
		waiting, err := connect(t, through(local, list...), "alice").Outbox(ctx)
		testrig.Must(t, err)
		testrig.Equal(t, "queued", len(waiting), 2)
	}
	sent, err := connect(t, through(local, d[2]), "alice").Flush(ctx)
	testrig.Must(t, err)
	testrig.Equal(t, "both arrived", len(sent) == 2 && sent[0].Err() == nil && sent[1].Err() == nil, true)

	_, err = connect(t, through(local, doors(t, empty, 1)[0], d[2]), "alice").Checkpoint(ctx)
	testrig.Refused(t, err, refusal.LedgerRolledBack)
	_, err = connect(t, through(local, doors(t, newOffice(t).Home, 1)[0], d[2]), "alice").Status(ctx)
	testrig.Refused(t, err, refusal.OfficeKeyChanged)
}
