// Package transport carries the operations of package op to an office, and logs in on the way.
//
// Start at [Link.Reach], which finds a way in: the daemon's socket, the office's files opened in this process, or the
// first URL that works. [Ask] makes one request of the [Session] that it gives. Nothing here knows what mail is.
package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
)

const (
	dialTimeout = 10 * time.Second
	// failoverDialTimeout is for when there is another daemon to try.
	failoverDialTimeout = 3 * time.Second
	idleTimeout         = time.Minute
	maxIdle             = 256
	localBase           = "http://office"
)

// Config says which office to reach, and as whom.
type Config struct {
	Home    home.Home
	URLs    string // with commas between; empty means the office in Home
	RootCAs *x509.CertPool
	Log     *slog.Logger
	NoSweep bool
	// Signers returns the seat's name and its keys, newest first, or for the operator no name and the office's key.
	Signers func() (seat string, keys []envelope.SigningKey, err error)
}

// Link is the way to one office. It is safe for concurrent use.
type Link struct {
	config  Config
	socket  Session // unless remote
	daemons daemons // if remote

	login  atomic.Pointer[login]
	damage atomic.Pointer[refusal.Error]
	due    dueSweep
	hold   hold
}

// New touches neither the office nor the network.
func New(config Config) (*Link, error) {
	l := &Link{config: config}
	if l.Remote() {
		return l, l.join(config.URLs, config.RootCAs)
	}
	l.socket = l.overSocket()
	return l, nil
}

// Remote reports whether the office is named by URLs.
func (l *Link) Remote() bool { return l.config.URLs != "" }

// URLs lists those of a remote office, each in its one spelling.
func (l *Link) URLs() []string { return l.daemons.urls }

// Reach runs f against the office. A daemon may start or stop at any moment,
// and then f runs again, so whatever it asks must be safe to ask twice.
func (l *Link) Reach(ctx context.Context, f func(Session) error) error {
	if l.Remote() {
		return l.reachRemote(ctx, f)
	}
	if err := l.config.Home.Check(); err != nil {
		return err
	}
	return home.Patiently(ctx, func() error { return l.reachLocal(ctx, f) })
}

// Served reports whether a daemon answers for the office.
func (l *Link) Served(ctx context.Context) bool {
	if l.Remote() {
		return true
	}
	conn, err := l.config.Home.Dial(ctx)
	return err == nil && conn.Close() == nil
}

// Close lets go of the office, drops idle connections, and leaves a sweep that is due to others.
// The link can still be used.
func (l *Link) Close() {
	l.LetGo()
	l.due.mu.Lock()
	l.due.cancel()
	l.due.mu.Unlock()
	sessions := l.daemons.sessions
	if !l.Remote() {
		sessions = []Session{l.socket}
	}
	for _, s := range sessions {
		(&http.Client{Transport: s.transport}).CloseIdleConnections()
	}
}

func (l *Link) overSocket() Session {
	return Session{link: l, base: localBase, transport: &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return l.config.Home.Dial(ctx) },
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle,
	}}
}

func (l *Link) overTCP(address string, roots *x509.CertPool, patience time.Duration) (Session, error) {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" ||
		u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		return Session{}, refusal.Usage.New("the office's URL is not of the form https://HOST:PORT").
			WithHint("An office in a folder is named with --home.")
	}
	loopback := strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
	switch {
	case u.Scheme == "http" && !loopback:
		return Session{}, refusal.TLSRequired.New("%s is not loopback", refusal.Quote(u.Hostname()))
	case u.Scheme == "" && loopback && roots == nil:
		u.Scheme = "http"
	case u.Scheme == "":
		u.Scheme = "https"
	}
	return Session{link: l, base: strings.TrimRight(u.String(), "/"), transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle,
	}}, nil
}
