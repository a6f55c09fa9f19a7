package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func counted(t postoffice.Transferred) string {
	return fmt.Sprintf("%s, %s and %s", front.Count(t.Messages, "message", "messages"), front.Count(t.Quarantined, "quarantine entry", "quarantine entries"), front.Count(t.Legacies, "legacy entry", "legacy entries"))
}

func (a *app) importSaimail() *cobra.Command {
	cmd := front.Command("saimail DIR", "Take in a SAIMAIL mail/ folder, with its states and times")
	cmd.Long = `Take in a SAIMAIL mail/ folder: its mail with their states and receipt times, its tombstones, its
quarantine and its legacy entries. Enrol its seats' keys first. Every file is checked before anything
is added, and a repeat adds nothing. Tombstones and legacy entries are marked as unverified.`
	cmd.Example = "  saipost seat import bob bob-keys.json\n  saipost import saimail ~/saimail/mail"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		before, _ := c.Status(ctx) // the import refuses for the same cause
		added, err := front.Working(ctx, a.App, "Importing", func(ctx context.Context) (postoffice.Transferred, error) { return c.ImportSaimail(ctx, args[0]) })
		if err != nil {
			return err
		}
		after, err := c.Status(ctx)
		if slices.ContainsFunc(after.Seats, func(s postoffice.SeatStatus) bool { return s.Overdue > 0 }) {
			a.Remark("mail keeps its receipt time, so some is due, and the next sweep expires it; `saipost sweep --dry-run` lists it, and `saipost keep` holds it")
		}
		if before.Quarantine != nil && after.Quarantine != nil && after.Quarantine.Dropped > before.Quarantine.Dropped {
			a.Remark("the quarantine is over its cap, and dropped its oldest entries; raise quarantine_mib, and import again")
		}
		return cmp.Or(err, front.Show(a.App, added, func(p *front.Page) { p.Linef("Added %s.", counted(added)) }))
	})
}

func (a *app) exportGroup() *cobra.Command {
	cmd := front.Command("saimail DIR", "Write the office's mail as a SAIMAIL mail/ folder")
	cmd.Long = `Write the office's mail, tombstones, quarantine and legacy entries to a new folder, in SAIMAIL's layout.
Mail stays sealed. Legacy entries are in the clear there, so they need their seats' private keys.`
	cmd.Example = "  saipost export saimail ~/saimail/mail"
	without := cmd.Flags().Bool("without-legacy", false, "leave legacy entries out")
	return front.Group("export", "Write the mail for another system", a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		wrote, err := c.ExportSaimail(ctx, args[0], !*without)
		return front.Answer(a.App, wrote, err, func(p *front.Page) { p.Linef("Wrote %s.", counted(wrote)) })
	}))
}
