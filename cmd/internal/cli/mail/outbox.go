package mail

import (
	"cmp"
	"context"
	"fmt"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) outboxGroup() *cobra.Command {
	const example = "  saipost outbox %s --as alice --office https://office.example:7440"
	return front.Group("outbox", "See, send or give up what send --queue kept",
		a.Calls(&cobra.Command{Use: "list", Short: "List what is queued, oldest first; without --office, for every office", Example: fmt.Sprintf(example, "list")}, a.listOutbox),
		a.Calls(&cobra.Command{
			Use: "flush", Short: "Send what is queued; status 75 if some must wait", Example: fmt.Sprintf(example, "flush"),
			Long: "Send what is queued, and try again what was refused. It is safe to repeat, and fit for cron.\nAny other command of the seat's that reaches the office also sends what is queued.",
		}, a.flushOutbox),
		a.Calls(&cobra.Command{Use: "drop ID", Short: "Give up a queued message", Example: fmt.Sprintf(example, "drop 3f2a91c07be4")}, a.dropFromOutbox))
}

func (a *app) listOutbox(ctx context.Context, c *client.Client, _ []string) (err error) {
	var result struct {
		Items []client.Waiting `json:"items"`
	}
	result.Items, err = c.Outbox(ctx)
	return front.Answer(a.App, result, err, func(p *front.Page) {
		p.Table("ID", "TO", "OFFICE", "QUEUED", "STATUS")
		for _, w := range result.Items {
			p.Row(w.ID.Short(), w.To, w.Office, when.Stamp(w.QueuedAt), string(w.Status), string(w.Code))
		}
		where := "in " + c.Home()
		if a.Office != "" {
			where = "for " + c.Office()
		}
		p.Linef("%s has %s queued %s.", a.Seat, front.Count(len(result.Items), "message", "messages"), where)
	})
}

func (a *app) flushOutbox(ctx context.Context, c *client.Client, _ []string) error {
	deliveries, err := c.Flush(ctx)
	if err != nil && len(deliveries) == 0 {
		return err
	}
	for _, d := range deliveries {
		if d.Status == postoffice.Queued && err == nil {
			err = &d.Error
		}
	}
	return cmp.Or(a.ShowDeliveries(deliveries, nil), err)
}

func (a *app) dropFromOutbox(ctx context.Context, c *client.Client, args []string) error {
	id, err := c.Drop(ctx, args[0])
	return front.Answer(a.App, struct {
		ID envelope.Hash `json:"id"`
	}{id}, err, func(p *front.Page) { p.Linef("Dropped %s.", id.Short()) })
}
