package client

import (
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client/internal/checkpoints"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/ledger"
)

// OfficeKey returns the key that signs the office's checkpoints and receipts. Its id is the office's.
func (c *Client) OfficeKey(ctx context.Context) (envelope.VerifyingKey, error) {
	return within(ctx, c, func(s session) (envelope.VerifyingKey, error) { return s.OfficeKey(ctx) })
}

// Checkpoint returns the ledger's newest checkpoint. Like every use of the
// ledger it remembers that, and refuses if the log does not extend the one remembered before.
func (c *Client) Checkpoint(ctx context.Context) (ledger.Head, error) { return c.witness(ctx, false) }

// AcceptCheckpoint remembers the newest checkpoint whatever was seen before. It is for after a deliberate restore.
func (c *Client) AcceptCheckpoint(ctx context.Context) (ledger.Head, error) {
	return c.witness(ctx, true)
}

func (c *Client) witness(ctx context.Context, forget bool) (ledger.Head, error) {
	return within(ctx, c, func(s session) (ledger.Head, error) {
		head, err := s.witness(ctx, forget)
		if errors.Is(err, errAnotherKey) { // a new office may stand in the old folder, and we have just logged in to it
			return s.witness(ctx, forget)
		}
		return head, err
	})
}

var errAnotherKey = refusal.OfficeKeyChanged.New("the office's ledger is under another key than the office")

func (s session) witness(ctx context.Context, forget bool) (ledger.Head, error) {
	c := s.client
	office, err := s.OfficeID(ctx)
	if err != nil {
		return ledger.Head{}, err
	}
	// A new office in an old folder starts afresh, but a URL must go on serving the same one.
	places := []string{c.Office() + "\x00" + office.Hex()}
	if c.link.Remote() {
		places, err = c.link.Aliases()
		if err != nil {
			return ledger.Head{}, err
		}
	}
	files := checkpoints.Files{FS: c.home.FS(), State: c.state, Home: c.home.Dir(), Log: c.log}
	return files.Witness(places, forget, func(earlier int64) (ledger.Head, error) {
		head, err := ask(ctx, s, op.GetHead, op.Earlier{Size: earlier})
		if err == nil && head.Key.ID() != office {
			return head, errAnotherKey
		}
		return head, err
	})
}
