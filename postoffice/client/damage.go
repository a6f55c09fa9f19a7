package client

import (
	"context"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

// Damage returns a warning if any answer since the last call came from a damaged journal, and so may lack something. Otherwise it returns nil.
func (c *Client) Damage() *postoffice.Error { return c.damage.Swap(nil) }

// LookForDamage takes a quick look at the journals, and adds what the last Check found. Only Check reads everything.
func (c *Client) LookForDamage(ctx context.Context) (postoffice.DamageReport, error) {
	return once[postoffice.DamageReport](ctx, c, "GET /v1/damage", wire.None{})
}

// hear repeats none of the office's words, as the warning may reach a model.
func (c *Client) hear(damaged string) {
	if damaged == "" {
		return
	}
	journal := "ledger's log"
	if strings.HasPrefix(damaged, "mail") {
		journal = "mail's journal"
	}
	c.damage.Store(refusal.JournalDamaged.New("the %s is damaged: what is shown may lack something, and nothing is written to it until it is repaired", journal))
}
