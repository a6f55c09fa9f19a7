package diagnose

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// damage says nothing of an office that gave no status, unless damage is why.
func (f *findings) damage(ctx context.Context, c *client.Client, answered bool) {
	report, err := c.LookForDamage(ctx)
	if err != nil && !answered && !errors.Is(err, refusal.JournalDamaged) {
		return
	}
	f.refused("storage", err)
	for _, problem := range report.Problems {
		f.refused("storage", &problem.Error)
	}
	f.fine("storage", "a quick look finds nothing wrong; `saipost check` reads everything")
}
