// Package client is how every program talks to an office.
//
// Each call finds its own way in: the daemon's socket if one runs, otherwise
// the office's files, locked for that call alone, or else the first URL in
// Options.Office that works. Sealing, opening and signing happen here, so the office never
// has a seat's private key or a payload.
//
// A refusal is a *postoffice.Error. Where a method takes an id, a prefix of 8
// or more hex digits will do; where it takes a seat's name, any letter case.
package client

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
)

// Options say which office to use, and as whom.
type Options struct {
	Home    string         // the office's folder, and where private keys are; empty means the user's data folder
	Seat    string         // empty means the operator
	Office  string         // the URL of a daemon to use instead of the office in Home, or those of several, with commas between
	RootCAs *x509.CertPool // for Office; nil means the system's
	State   string         // where the last checkpoint seen is kept; empty means the user's state folder
	Ask     keys.Asker     // for a seat's passphrase; with none, such a seat is refused
	Log     *slog.Logger   // hears of repairs made while the office's files are open here; may be nil
	NoSweep bool           // leaves the office's own sweeps to others; see [Client.SweepIfDue]
}

// Client is safe for concurrent use, and holds no lock between calls.
type Client struct {
	home   home.Home
	keys   keys.Dir
	seat   string
	state  string
	log    *slog.Logger
	remote bool
	socket session // unless remote
	fleet  fleet   // if remote

	damage atomic.Pointer[refusal.Error]
	due    dueSweep

	mu    sync.Mutex
	login login
}

// New makes a client. It touches neither the office nor the network.
func New(options Options) (*Client, error) {
	h, err := home.At(options.Home)
	if err != nil {
		return nil, err
	}
	c := &Client{home: h, keys: h.Keys().Asking(options.Ask), seat: options.Seat, state: options.State, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), remote: options.Office != ""}
	c.due.off = options.NoSweep
	if c.remote {
		err = c.join(options.Office, options.RootCAs)
	} else {
		c.socket = c.overSocket()
	}
	return c, err
}

// Office is the folder or the URLs of the office, for showing to people.
func (c *Client) Office() string {
	if c.remote {
		return strings.Join(c.fleet.urls, ",")
	}
	return c.home.Dir()
}

// Home is the folder that holds the client's private keys and, unless it uses a URL, the office.
func (c *Client) Home() string { return c.home.Dir() }

// Close drops idle connections, and leaves a sweep that is due to others. The client can still be used.
func (c *Client) Close() {
	c.due.mu.Lock()
	c.due.cancel()
	c.due.mu.Unlock()
	sessions := c.fleet.sessions
	if !c.remote {
		sessions = []session{c.socket}
	}
	for _, s := range sessions {
		(&http.Client{Transport: s.transport}).CloseIdleConnections()
	}
}

// Init makes the office in Home, unless there is one. It never replaces a key.
func (c *Client) Init(ctx context.Context) (created bool, err error) {
	if c.remote {
		return false, refusal.Usage.New("an office is made in a folder, not at a URL").WithHint("Leave --office out, and unset SAIPOST_OFFICE.")
	}
	return local.Init(ctx, c.home, c.log)
}
