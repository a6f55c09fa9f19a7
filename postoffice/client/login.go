package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// login is what the office gave for a key, and so which of a seat's keys it takes.
type login struct {
	token string
	key   envelope.SigningKey
}

// identity returns the private keys of the seat that the client speaks for.
func (c *Client) identity(doing string) (keys.Identity, error) {
	if c.seat == "" {
		return keys.Identity{}, refusal.SeatRequired.New("only a seat can %s", doing)
	}
	id, err := c.keys.Seat(c.seat)
	if errors.Is(err, refusal.PrivateKeyAbsent) && !c.remote {
		err = cmp.Or(c.home.Check(), err)
	}
	return id, err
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
	if last := c.lastLogin(); last.token != "" {
		return seat, last.key, nil
	}
	return seat, signers[0], nil
}

func (c *Client) lastLogin() login {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.login
}

// logIn tries older keys too, as a rotation may have stopped before the office heard of the newest.
func (s session) logIn(ctx context.Context) (token string, err error) {
	c := s.client
	seat, signers, err := c.signers()
	if err != nil {
		return "", err
	}
	challenge, err := askWith[wire.Challenge](ctx, s, "POST /v1/challenges", "", wire.ChallengeRequest{Seat: seat})
	if err != nil {
		return "", err
	}
	var ended, unknown error
	for _, key := range signers {
		granted, err := askWith[wire.Token](ctx, s, "POST /v1/logins", "", wire.Login{
			Challenge: challenge.Challenge, Key: key.Public(), Signature: office.Answer(challenge.Challenge, key),
		})
		switch {
		case errors.Is(err, refusal.LoginRefused):
			unknown = err
		case errors.Is(err, refusal.KeyRevoked), errors.Is(err, refusal.KeyReplaced):
			ended = cmp.Or(ended, err)
		case err != nil:
			return "", err
		default:
			c.mu.Lock()
			c.login = login{granted.Token, key}
			c.mu.Unlock()
			return granted.Token, nil
		}
	}
	return "", cmp.Or(ended, unknown)
}
