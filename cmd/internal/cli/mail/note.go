package mail

import (
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func (a *app) note() *cobra.Command {
	cmd := front.Command("note ID", "Render a SAINOTE of one message, or a digest of traffic")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Long = `Render the SAINOTE of one message: its clear header, then prose with its state and
expiry. With --since, render a digest of the office's traffic, or with --as of one
inbox. Neither ever shows a payload.`
	cmd.Example = "  saipost note 3f2a91c07be4\n  saipost note --since 24h --format markdown"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	var options sainote.Options
	var since time.Time
	front.Flag(a.App, cmd, &since, "since", "a digest of the mail received since this `time`, or span ago", front.Past)
	format := cmd.Flags().String("format", "text", "text or markdown")
	cmd.Flags().BoolVar(&options.WithTTL, "with-ttl", false, "add the sender's TTL to the header lines")
	front.CompleteWords(cmd, "format", "text", "markdown")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		options.Now = time.Now()
		switch strings.ToLower(*format) {
		case "text", "txt":
		case "markdown", "md":
			options.Markdown = true
		default:
			return refusal.Usage.New("the format is text or markdown, not %s", refusal.Quote(*format))
		}
		switch {
		case cmd.Flags().Changed("since") == (len(args) == 1):
			return refusal.Usage.New("give either an ID or --since")
		case len(args) == 0:
			return a.digest(ctx, c, since, options)
		}
		item, err := c.Trace(ctx, args[0])
		if err != nil {
			return err
		}
		text := sainote.Note(item, options)
		return front.Show(a.App, struct {
			postoffice.Item
			Note string `json:"note"`
		}{item, text}, func(p *front.Page) { p.Lines(text) })
	})
}

func (a *app) digest(ctx context.Context, c *client.Client, since time.Time, options sainote.Options) error {
	digest := sainote.Digest{Since: since.Truncate(time.Second)}
	q := postoffice.Query{State: postoffice.AnyState, Since: digest.Since, Limit: 2000}
	for more := true; more; {
		found, err := c.Scan(ctx, q)
		if err != nil {
			return err
		}
		for _, item := range found.Items {
			digest.Add(item)
		}
		q.Cursor, more = found.Cursor, found.More
	}
	text := digest.Render(options)
	return front.Show(a.App, struct {
		sainote.Digest
		Note string `json:"note"`
	}{digest, text}, func(p *front.Page) {
		p.Lines(text)
		if digest.Messages == 0 {
			a.noMail(p, c, postoffice.Query{State: postoffice.AnyState, Since: since}, false)
		}
	})
}
