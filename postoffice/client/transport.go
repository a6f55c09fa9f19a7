package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/api"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
)

const (
	dialTimeout = 10 * time.Second
	// failoverDialTimeout is for when there is another daemon to try.
	failoverDialTimeout = 3 * time.Second
	idleTimeout         = time.Minute
	maxIdle             = 256
	localBase           = "http://office"
)

// broken is a request that got no answer. It may or may not have been carried out.
type broken struct{ error }

func (b broken) Unwrap() error { return b.error }

func (c *Client) overSocket() session {
	return session{client: c, base: localBase, transport: &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return c.home.Dial(ctx) },
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle,
	}}
}

func (c *Client) overTCP(address string, roots *x509.CertPool, patience time.Duration) (session, error) {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" || u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		return session{}, refusal.Usage.New("the office's URL is not of the form https://HOST:PORT").WithHint("An office in a folder is named with --home.")
	}
	loopback := strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
	switch {
	case u.Scheme == "http" && !loopback:
		return session{}, refusal.TLSRequired.New("%s is not loopback", refusal.Quote(u.Hostname()))
	case u.Scheme == "" && loopback && roots == nil:
		u.Scheme = "http"
	case u.Scheme == "":
		u.Scheme = "https"
	}
	return session{client: c, base: strings.TrimRight(u.String(), "/"), transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle,
	}}, nil
}

// use runs f against the office, after what the seat has queued for it. A daemon may start
// or stop at any moment, and then f runs again, so whatever it asks must be safe to ask twice.
func (c *Client) use(ctx context.Context, f func(session) error) error {
	return c.reach(ctx, func(s session) error {
		if err := s.flushInPassing(ctx); err != nil {
			return err
		}
		return f(s)
	})
}

func (c *Client) reach(ctx context.Context, f func(session) error) error {
	if c.remote {
		return c.reachRemote(ctx, f)
	}
	if err := c.home.Check(); err != nil {
		return err
	}
	return home.Patiently(ctx, func() error {
		atSocket := f(c.socket)
		if !errors.As(atSocket, new(broken)) {
			return atSocket
		}
		o, release, err := local.Open(c.home, c.log, 0)
		switch {
		case err != nil && denied(atSocket) && (denied(err) || errors.Is(err, refusal.OfficeBusy) && c.home.HasSocket()):
			return refusal.SocketDenied.New("this process may not use the socket %s, as in a sandbox", c.home.Socket())
		case denied(err):
			return refusal.From(err).WithHint("%s", refusal.SocketDenied.New("").Hint)
		case err != nil:
			return err
		}
		defer func() {
			if err := release(); err != nil { // what was acknowledged is synced already
				c.log.Warn("could not close the office cleanly", "error", err)
			}
		}()
		defer c.noticeDueSweep(ctx, o)
		return f(session{client: c, base: localBase, transport: inProcess{api.Handler(ctx, o, slog.New(slog.DiscardHandler))}})
	})
}

// denied reports whether the system forbade something, which no waiting will change.
func denied(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) }

// inProcess answers requests by calling the handler that a daemon would.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := &recorder{header: http.Header{}}
	t.handler.ServeHTTP(w, r)
	return &http.Response{StatusCode: w.status, Header: w.header, Body: io.NopCloser(&w.Buffer)}, nil
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *recorder) Header() http.Header    { return w.header }
func (w *recorder) WriteHeader(status int) { w.status = status }
