package client_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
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

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/server"
)

func connect(t *testing.T, options client.Options, seat string) *client.Client {
	options.Seat = seat
	c, err := client.New(options)
	testrig.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

// newOffice makes its office at a path far longer than a socket's name may be.
func newOffice(t *testing.T) client.Options {
	options := client.Options{Home: filepath.Join(t.TempDir(), strings.Repeat("long", 50))}
	operator := connect(t, options, "")
	_, err := operator.Init(t.Context())
	testrig.Must(t, err)
	for _, seat := range []string{"alice", "bob"} {
		_, _, err := operator.AddSeat(t.Context(), seat, "", "")
		testrig.Must(t, err)
	}
	return options
}

func serve(t *testing.T, options server.Options) (address string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan net.Addr, 1), make(chan struct{})
	options.Log, options.Ready = slog.New(slog.DiscardHandler), func(tcp net.Addr) { ready <- tcp }
	go func() {
		defer close(ended)
		defer close(ready)
		if err := server.Run(ctx, options); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	if tcp := <-ready; tcp != nil {
		address = tcp.String()
	}
	return address, stop
}

func certificate(t *testing.T, options *server.Options) *x509.CertPool {
	public, private, err := ed25519.GenerateKey(nil)
	testrig.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testrig.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testrig.Must(t, err)
	options.TLSCert = filepath.Join(t.TempDir(), "office.pem")
	options.TLSKey = options.TLSCert
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	testrig.Write(t, options.TLSCert, both)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(both)
	return roots
}

func send(t *testing.T, options client.Options, text string) postoffice.Delivery {
	deliveries, err := connect(t, options, "alice").Send(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte(text)})
	testrig.Must(t, err)
	testrig.Must(t, deliveries[0].Err())
	return deliveries[0]
}

// waiting starts a wait, and returns once it has scanned and found nothing.
func waiting(t *testing.T, bob *client.Client) <-chan postoffice.Page {
	woken := make(chan postoffice.Page, 1)
	go func() {
		page, err := bob.Wait(t.Context(), postoffice.Query{}, -1)
		if err != nil {
			t.Error(err)
		}
		woken <- page
	}()
	for scanned := false; !scanned; time.Sleep(time.Millisecond) {
		status, err := bob.Status(t.Context())
		testrig.Must(t, err)
		scanned = !status.Seats[0].LastScan.IsZero()
	}
	return woken
}

func TestEveryWayInCarriesMail(t *testing.T) {
	for name, start := range map[string]func(*testing.T, *client.Options){
		"in process": func(*testing.T, *client.Options) {},
		"socket":     func(t *testing.T, o *client.Options) { serve(t, server.Options{Home: o.Home}) },
		"TCP": func(t *testing.T, o *client.Options) {
			o.Office, _ = serve(t, server.Options{Home: o.Home, Listen: "127.0.0.1:0"})
		},
		"TLS": func(t *testing.T, o *client.Options) {
			options := server.Options{Home: o.Home, Listen: "127.0.0.1:0"}
			roots := certificate(t, &options)
			address, _ := serve(t, options)
			o.Office = "https://" + address
			_, err := connect(t, *o, "bob").Status(t.Context())
			testrig.Refused(t, err, refusal.OfficeUnreachable)
			o.RootCAs = roots
		},
	} {
		t.Run(name, func(t *testing.T) {
			options, ctx := newOffice(t), t.Context()
			start(t, &options)
			bob := connect(t, options, "bob")
			woken := waiting(t, bob)
			payload := strings.Repeat("\x00\xff\r\n", envelope.MaxPayload/4)
			id := send(t, options, payload).ID
			page := <-woken
			testrig.Equal(t, "woken by the message", len(page.Items) == 1 && page.Items[0].ID == id, true)
			page, err := bob.Wait(ctx, postoffice.Query{Cursor: page.Cursor}, time.Millisecond)
			testrig.Must(t, err)
			testrig.Equal(t, "items past the cursor", len(page.Items), 0)

			for _, c := range []struct {
				written error
				state   postoffice.State
			}{{io.ErrClosedPipe, postoffice.Unread}, {nil, postoffice.Read}, {nil, postoffice.Read}} {
				err := bob.Open(ctx, id.Short(), func(opened client.Opened) error {
					testrig.Equal(t, "the payload is whole", string(opened.Payload) == payload, true)
					return c.written
				})
				testrig.Equal(t, "error", errors.Is(err, c.written), true)
				item, err := bob.Trace(ctx, id.Short())
				testrig.Must(t, err)
				testrig.Equal(t, "state", item.State, c.state)
			}
		})
	}
}

func TestAWaitOutlivesDaemonsStartingAndStopping(t *testing.T) {
	options := newOffice(t)
	_, stop := serve(t, server.Options{Home: options.Home})
	woken := waiting(t, connect(t, options, "bob"))
	stop()
	serve(t, server.Options{Home: options.Home})
	id := send(t, options, "still there?").ID
	testrig.Equal(t, "id", (<-woken).Items[0].ID, id)
}

// meddled puts a proxy that can change answers between clients and a real daemon.
func meddled(t *testing.T, meddle func(*http.Response) error) client.Options {
	options := newOffice(t)
	address, _ := serve(t, server.Options{Home: options.Home, Listen: "127.0.0.1:0"})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ModifyResponse = meddle
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	options.Office = front.URL
	return options
}

func TestALostAnswerDoesNotSendTwice(t *testing.T) {
	var deliveries atomic.Int64
	options := meddled(t, func(r *http.Response) error {
		if r.Request.URL.Path == "/v1/envelopes" && deliveries.Add(1) == 1 {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	testrig.Equal(t, "status", send(t, options, "once").Status, postoffice.Accepted)
	page, err := connect(t, options, "bob").Scan(t.Context(), postoffice.Query{})
	testrig.Must(t, err)
	testrig.Equal(t, "attempts", deliveries.Load(), 2)
	testrig.Equal(t, "messages", len(page.Items), 1)
}

func TestOpenDoesNotTakeTheOfficesWordForTheBytes(t *testing.T) {
	var other atomic.Pointer[envelope.Parsed]
	options := meddled(t, func(r *http.Response) error {
		if !strings.HasSuffix(r.Request.URL.Path, "/fetch") {
			return nil
		}
		var fetched op.Fetched
		if err := errors.Join(json.NewDecoder(r.Body).Decode(&fetched), r.Body.Close()); err != nil {
			return err
		}
		fetched.ID, fetched.Container = other.Load().ID(), other.Load().Bytes()
		body, err := json.Marshal(fetched)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Del("Content-Length")
		return err
	})
	sealed, err := connect(t, options, "alice").Seal(t.Context(), client.Letter{To: []string{"bob"}, Payload: []byte("another")})
	testrig.Must(t, err)
	other.Store(&sealed[0])
	err = connect(t, options, "bob").Open(t.Context(), send(t, options, "this").ID.Hex(), func(client.Opened) error { return nil })
	testrig.Refused(t, err, refusal.BundleInvalid)
}

func TestPlainHTTPIsOnlyForLoopback(t *testing.T) {
	_, err := client.New(client.Options{Home: t.TempDir(), Office: "http://office.invalid"})
	testrig.Refused(t, err, refusal.TLSRequired)
	testrig.Refused(t, server.Run(t.Context(), server.Options{Home: newOffice(t).Home, Listen: ":0"}), refusal.TLSRequired)
}

func TestTheDaemonSweepsAsTheOfficeIsSet(t *testing.T) {
	options := newOffice(t)
	config := filepath.Join(options.Home, "config.toml")
	testrig.Write(t, config, []byte(`sweep_every = "never"`))
	_, err := connect(t, options, "alice").Send(t.Context(), client.Letter{To: []string{"bob"}, TTL: "0H"})
	testrig.Must(t, err)
	overdue := func() int64 {
		status, err := connect(t, options, "bob").Status(t.Context())
		testrig.Must(t, err)
		return status.Seats[0].Overdue
	}
	_, stop := serve(t, server.Options{Home: options.Home})
	overdue()
	stop()
	testrig.Equal(t, "overdue", overdue(), 1)
	sweeps := func(every time.Duration) {
		_, err := connect(t, options, "alice").Send(t.Context(), client.Letter{To: []string{"bob"}, TTL: "0H"})
		testrig.Must(t, err)
		_, stop := serve(t, server.Options{Home: options.Home, SweepEvery: every})
		defer stop()
		for overdue() > 0 {
			time.Sleep(time.Millisecond)
		}
	}
	sweeps(time.Millisecond)
	testrig.Must(t, os.Remove(config))
	sweeps(0)
}

func TestARemoteSeatRecoversFromARevocation(t *testing.T) {
	ctx, office, own := t.Context(), newOffice(t), newOffice(t)
	operator, remote := connect(t, office, ""), own
	remote.Office, _ = serve(t, server.Options{Home: office.Home, Listen: "127.0.0.1:0"})
	enrol := func(seat roster.Seat, err error) {
		testrig.Must(t, err)
		newest := envelope.PublicKeys{Verifying: seat.Verifying[len(seat.Verifying)-1:], Sealing: seat.Sealing[len(seat.Sealing)-1:]}
		_, err = operator.ImportSeat(ctx, "dana", "", keys.Import{Public: newest})
		testrig.Must(t, err)
	}
	dana, _, err := connect(t, own, "").AddSeat(ctx, "dana", "", "")
	enrol(dana, err)
	_, err = connect(t, remote, "dana").Rotate(ctx, "dana")
	testrig.Must(t, err)
	_, err = operator.Revoke(ctx, "dana")
	testrig.Must(t, err)
	enrol(connect(t, own, "").Rotate(ctx, "dana"))
	_, err = connect(t, remote, "dana").Scan(ctx, postoffice.Query{})
	testrig.Must(t, err)
}
