package office

import (
	"context"
	"fmt"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func describeHeld(held postoffice.Held) string {
	return fmt.Sprintf("%s in %d KiB; %d dropped by the size cap", front.Count(held.Entries, "entry", "entries"), held.Bytes>>10, held.Dropped)
}

func (a *app) quarantineList() *cobra.Command {
	cmd := front.Command("list", "List the entries, oldest first")
	cmd.Example = "  saipost quarantine list"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		list, err := c.Quarantine(ctx)
		return front.Answer(a.App, list, err, func(p *front.Page) {
			p.Table("ID", "AT", "BYTES", "CODE", "REASON")
			for _, entry := range list.Items {
				p.Row(entry.ID.Short(), when.Stamp(entry.At), fmt.Sprint(entry.Size), string(entry.Code), entry.Message)
			}

			p.Linef("The quarantine of %s holds %s.", c.Office(), describeHeld(list.Held))
		})
	})
}

func (a *app) quarantineShow() *cobra.Command {
	cmd := front.Command("show ID", "Show why an entry was refused, and how it starts")
	cmd.Example = "  saipost quarantine show 9198061a80b2\n  saipost quarantine show 9198061a80b2 --raw > refused.senv"
	raw := cmd.Flags().Bool("raw", false, "print the exact bytes and nothing else")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		entry, data, err := c.QuarantineEntry(ctx, args[0])
		if err == nil && *raw && !a.JSON {
			return a.Raw(data)
		}
		return front.Answer(a.App, struct {
			postoffice.QuarantineEntry
			Bytes []byte `json:"bytes_b64"`
		}{entry, data}, err, func(p *front.Page) {
			start := data[:min(len(data), 1024)]
			p.Row("Id", entry.ID.String())
			p.Row("At", when.Stamp(entry.At))
			p.Row("Code", string(entry.Code))
			p.Row("Reason", entry.Message)
			p.Row("Hint", entry.Hint)
			p.Row("Bytes", fmt.Sprintf("the first %d of %d; nothing in them is proven", len(start), len(data)))
			p.Block(start)
		})
	})
}

func (a *app) quarantineRetry() *cobra.Command {
	cmd := front.Command("retry [ID...]", "Deliver entries again under today's keys; with no ID, all")
	cmd.Example = "  saipost seat import dana dana.card && saipost quarantine retry"
	all := cmd.Flags().Bool("all", false, "every entry, as with no ID")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, ids []string) error {
		if *all && len(ids) > 0 {
			return refusal.Usage.New("give either IDs or --all")
		}
		deliveries, err := c.RetryQuarantine(ctx, ids...)
		if err != nil || len(deliveries) == 0 && !a.JSON {
			return front.Answer(a.App, deliveries, err, func(p *front.Page) { p.Linef("The quarantine of %s is empty.", c.Office()) })
		}
		return a.ShowDeliveries(deliveries, nil)
	})
}

func (a *app) quarantinePurge() *cobra.Command {
	cmd := front.Command("purge ID...", "Remove entries for good")
	cmd.Example = "  saipost quarantine purge 9198061a80b2\n  saipost quarantine purge --all"
	cmd.Args = cobra.ArbitraryArgs
	all := cmd.Flags().Bool("all", false, "remove every entry")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, ids []string) (err error) {
		var result struct {
			Purged int `json:"purged"`
		}
		switch {
		case *all == (len(ids) > 0):
			err = refusal.Usage.New("give either IDs or --all")
		case *all:
			result.Purged, err = c.EmptyQuarantine(ctx)
		default:
			result.Purged, err = c.PurgeQuarantine(ctx, ids...)
		}
		return front.Answer(a.App, result, err, func(p *front.Page) { p.Linef("Removed %s.", front.Count(result.Purged, "entry", "entries")) })
	})
}
