// Package client is how every program talks to an office.
//
// Each call finds its own way in: the daemon's socket if one runs, otherwise
// the office's files, locked for that call alone, or else the URL in
// Options.Office. Sealing, opening and signing happen here, so the office never
// has a seat's private key or a payload.
//
// A refusal is a *postoffice.Error. Where a method takes an id, a prefix of 8
// or more hex digits will do; where it takes a seat's name, any letter case.
package client

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
)

// Options say which office to use, and as whom.
type Options struct {
	Home    string         // the office's folder, and where private keys are; empty means the user's data folder
	Seat    string         // empty means the operator
	Office  string         // the URL of a daemon to use instead of the office in Home
	RootCAs *x509.CertPool // for Office; nil means the system's
	State   string         // where the last checkpoint seen is kept; empty means the user's state folder
	Log     *slog.Logger   // hears of repairs made while the office's files are open here; may be nil
}

// Client is safe for concurrent use, and holds no lock between calls.
type Client struct {
	home   home.Home
	seat   string
	state  string
	log    *slog.Logger
	remote bool
	daemon session // the way to the socket, or to Options.Office

	mu    sync.Mutex
	token string
}

// New makes a client. It touches neither the office nor the network.
func New(options Options) (*Client, error) {
	h, err := home.At(options.Home)
	if err != nil {
		return nil, err
	}
	c := &Client{home: h, seat: options.Seat, state: options.State, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), remote: options.Office != ""}
	if c.remote {
		c.daemon, err = c.overTCP(options.Office, options.RootCAs)
	} else {
		c.daemon = c.overSocket()
	}
	return c, err
}

// Office is the folder or URL of the office, for showing to people.
func (c *Client) Office() string {
	if c.remote {
		return c.daemon.base
	}
	return c.home.Dir()
}

// Close drops idle connections. The client can still be used.
func (c *Client) Close() { (&http.Client{Transport: c.daemon.transport}).CloseIdleConnections() }

// Init makes the office in Home, unless there is one. It never replaces a key.
func (c *Client) Init(ctx context.Context) (created bool, err error) {
	if c.remote {
		return false, refusal.Usage.New("an office is made in a folder, not at a URL").WithHint("Leave --office out, and unset SAIPOST_OFFICE.")
	}
	return local.Init(ctx, c.home, c.log)
}

// identity returns the private keys of the seat that the client speaks for.
func (c *Client) identity(doing string) (keys.Identity, error) {
	if c.seat == "" {
		return keys.Identity{}, refusal.SeatRequired.New("only a seat can %s", doing)
	}
	id, err := c.home.Keys().Seat(c.seat)
	if errors.Is(err, refusal.PrivateKeyAbsent) && !c.remote {
		err = cmp.Or(c.home.Check(), err)
	}
	return id, err
}

// signer returns the seat's name and key, or for the operator no name and the office's key.
func (c *Client) signer() (seat string, key envelope.SigningKey, err error) {
	if c.seat == "" {
		key, err = c.home.Keys().Office()
		return "", key, err
	}
	id, err := c.identity("sign")
	if err != nil {
		return "", key, err
	}
	key, err = id.Signing()
	return id.Seat(), key, err
}
