package mail

import (
	"cmp"
	"context"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) audit() *cobra.Command {
	cmd := front.Command("audit ID --reason TEXT", "Read a seat's message without marking it read, and tell the seat")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Long = `Read a seat's message without marking it read. It needs that seat's private keys, and
first leaves an event with the reason, which the seat can see and nobody can remove.

Without an ID it lists the audits of the seat's mail, or for the operator of everyone's.`
	cmd.Example = "  saipost audit 3f2a91c07be4 --reason \"the deploy went wrong after this\"\n  saipost audit --as bob"
	reason := cmd.Flags().String("reason", "", "why, in `words` that the seat may read")
	raw := cmd.Flags().Bool("raw", false, "print the payload's exact bytes and nothing else")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		switch {
		case len(args) == 0 && *reason == "" && !*raw:
			return a.listAudits(ctx, c)
		case len(args) == 0:
			return refusal.Usage.New("give the ID of the message to audit")
		}
		opened, err := c.Audit(ctx, args[0], *reason)
		if err != nil {
			return err
		}
		return a.showOpened(opened, *raw, func(p *front.Page) {
			p.Linef("It is still %s. %s can see this audit and its reason.", opened.State, opened.To)
		})
	})
}

func (a *app) listAudits(ctx context.Context, c *client.Client) (err error) {
	var result struct {
		Items []postoffice.Audit `json:"items"`
		Total int64              `json:"total"`
	}
	result.Items, result.Total, err = c.Audits(ctx)
	return front.Answer(a.App, result, err, func(p *front.Page) {
		p.Table("MESSAGE", "SEAT", "AT", "REASON")
		for _, audit := range result.Items {
			p.Row(audit.ID.Short(), audit.Seat, when.Stamp(audit.At), audit.Reason)
		}
		if result.Total > int64(len(result.Items)) {
			p.Linef("Those are the latest %d. `saipost trace ID` says when any one message was audited.", len(result.Items))
		}
		p.Linef("%s of the mail of %s in %s.", front.Count(result.Total, "audit", "audits"), cmp.Or(a.Seat, "any seat"), c.Office())
	})
}
