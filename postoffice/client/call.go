package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/transport"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// session is one way into the office, for the client's seat.
type session struct {
	transport.Session
	client *Client
	seats  []roster.Seat // that an earlier answer of this session brought
}

// call is a method's whole work if that is one request.
func call[In, Out any](ctx context.Context, c *Client, o op.Op[In, Out], in In) (out Out, err error) {
	request, err := transport.Prepare(o, in)
	if err != nil {
		return out, err
	}
	return within(ctx, c, func(s session) (Out, error) { return request.Send(ctx, s.Session) })
}

// within is use for work that has a result.
func within[T any](ctx context.Context, c *Client, f func(session) (T, error)) (result T, err error) {
	err = c.use(ctx, func(s session) (err error) {
		result, err = f(s)
		return err
	})
	return result, err
}

// ask makes one of several requests that belong together, inside use.
func ask[In, Out any](ctx context.Context, s session, o op.Op[In, Out], in In) (Out, error) {
	return transport.Ask(ctx, s.Session, o, in)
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

// reach is use, but leaves the outbox alone.
func (c *Client) reach(ctx context.Context, f func(session) error) error {
	return c.link.Reach(ctx, func(s transport.Session) error { return f(session{Session: s, client: c}) })
}

// identity returns the private keys of the seat that the client speaks for.
func (c *Client) identity(doing string) (keys.Identity, error) {
	if err := c.mustBeSeat(doing); err != nil {
		return keys.Identity{}, err
	}
	id, err := c.keys.Seat(c.seat)
	if errors.Is(err, refusal.PrivateKeyAbsent) && !c.link.Remote() {
		err = cmp.Or(c.home.Check(), err)
	}
	return id, err
}

func (c *Client) mustBeSeat(doing string) error {
	if c.seat == "" {
		return refusal.SeatRequired.New("only a seat can %s", doing)
	}
	return nil
}

// signers returns the seat's name and its keys, newest first, or for the operator no name and the office's key.
func (c *Client) signers() (seat string, signers []envelope.SigningKey, err error) {
	if c.seat == "" {
		key, err := c.keys.Office()
		return "", []envelope.SigningKey{key}, err
	}
	id, err := c.identity("sign")
	if err == nil {
		_, err = id.Signing()
	}
	return id.Seat(), id.Signers(), err
}

// signer returns the key that last logged in, or before any has the newest.
func (c *Client) signer() (seat string, key envelope.SigningKey, err error) {
	seat, signers, err := c.signers()
	if err != nil {
		return "", key, err
	}
	if last, ok := c.link.LastKey(); ok {
		return seat, last, nil
	}
	return seat, signers[0], nil
}
