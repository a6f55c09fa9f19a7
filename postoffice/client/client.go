// Package client is how every program talks to an office.
//
// Start with [New]. Mail goes by [Client.Send], [Client.Wait] and [Client.Open]. [Client.Ledger] gives a space of the
// ledger, with [Ledger.Promote], [Ledger.Remember] and [Ledger.Recall].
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
	"strings"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
)

// Options say which office to use, and as whom.
type Options struct {
	Home    string         // the office's folder, and where private keys are; empty means the user's data folder
	Seat    string         // empty means the operator
	Office  string         // a daemon's URL, to use instead of the office in Home; or several, with commas between
	RootCAs *x509.CertPool // for Office; nil means the system's
	State   string         // where the last checkpoint seen is kept; empty means the user's state folder
	Ask     keys.Asker     // for a seat's passphrase; with none, such a seat is refused
	Log     *slog.Logger   // hears of repairs made while the office's files are open here; may be nil
	NoSweep bool           // leaves the office's own sweeps to others; see [Client.SweepIfDue]
}

// Client is safe for concurrent use, and holds no lock between calls unless it is told to [Client.KeepOpen].
type Client struct {
	home  home.Home
	keys  keys.Dir
	seat  string
	state string
	log   *slog.Logger
	link  *transport.Link

	jobKeys jobKeys
	stall   stall
}

// New makes a client. It touches neither the office nor the network.
func New(options Options) (*Client, error) {
	h, err := home.At(options.Home)
	if err != nil {
		return nil, err
	}
	return newAt(h, options)
}

func newAt(h home.Home, options Options) (_ *Client, err error) {
	c := &Client{home: h, keys: h.Keys().Asking(nil), seat: options.Seat, state: options.State}
	if options.Ask != nil {
		c.keys = c.keys.Asking(func(prompt string) (string, error) {
			c.link.LetGo()
			return options.Ask(prompt)
		})
	}
	c.log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	c.link, err = transport.New(transport.Config{
		Home: h, URLs: options.Office, RootCAs: options.RootCAs,
		Log: c.log, NoSweep: options.NoSweep, Signers: c.signers,
	})
	return c, err
}

// Office is the folder or the URLs of the office, for showing to people.
func (c *Client) Office() string {
	if c.link.Remote() {
		return strings.Join(c.link.URLs(), ",")
	}
	return c.home.Dir()
}

// Home is the folder that holds the client's private keys and, unless it uses a URL, the office.
func (c *Client) Home() string { return c.home.Dir() }

// KeepOpen has the calls from now until done share one opening of the office's files, where no daemon runs.
// Other processes queue meanwhile. So the client still lets go before it waits for mail or a passphrase,
// after 100 ms with no call, and between calls once the work has taken a second.
func (c *Client) KeepOpen() (done func()) { return c.link.KeepOpen() }

// Close drops idle connections, and leaves a sweep that is due to others. The client can still be used.
func (c *Client) Close() { c.link.Close() }

// SweepIfDue does a short turn of the office's own sweeping, if an earlier call found that due with no daemon running.
// Otherwise it costs nothing. A client calls it by itself 10 seconds after such a call, so only a program that ends
// sooner need do so, once its work is done. It waits for no other process; Status tells of sweeps that fail.
func (c *Client) SweepIfDue(ctx context.Context) { c.link.SweepIfDue(ctx) }

// Init makes the office in Home, unless there is one. It never replaces a key.
func (c *Client) Init(ctx context.Context) (created bool, err error) {
	if c.link.Remote() {
		return false, refusal.Usage.New("an office is made in a folder, not at a URL").
			WithHint("Leave --office out, and unset SAIPOST_OFFICE.")
	}
	return local.Init(ctx, c.home, c.log)
}
