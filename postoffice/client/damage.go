package client

import (
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// Damage returns a warning if any answer since the last call came from a damaged journal, and so may lack something. Otherwise it returns nil.
func (c *Client) Damage() *postoffice.Error { return c.damage.Swap(nil) }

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
