package client

import (
	"context"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Damage returns a warning if any answer since the last call came from a damaged journal, and so may
// lack something. Otherwise it returns nil.
func (c *Client) Damage() *postoffice.Error { return c.link.Damage() }

// LookForDamage takes a quick look at the journals, and adds what the last Check found. Only Check reads everything.
func (c *Client) LookForDamage(ctx context.Context) (postoffice.DamageReport, error) {
	return call(ctx, c, op.LookForDamage, op.None{})
}
