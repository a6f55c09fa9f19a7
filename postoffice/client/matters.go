package client

import (
	"context"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Matters lists what waits for the seat in all its spaces: changes to approve, conflicts to settle, and disputes
// of what it wrote. For the operator it lists what waits for anybody.
func (c *Client) Matters(ctx context.Context) (postoffice.Matters, error) {
	return call(ctx, c, op.ListMatters, op.MatterQuery{})
}

// NewMatters is Matters for those that were raised since the Cursor of an earlier answer, or with 0 ever.
// While there is none it costs the office one row, however large the ledger is.
func (c *Client) NewMatters(ctx context.Context, cursor int64) (postoffice.Matters, error) {
	return call(ctx, c, op.ListMatters, op.MatterQuery{After: &cursor})
}
