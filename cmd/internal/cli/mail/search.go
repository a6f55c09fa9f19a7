package mail

import (
	"cmp"
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) search() *cobra.Command {
	cmd := front.Command("search WORDS...", "Find words in the mail that you received or sent")
	cmd.Long = `Find the live mail, received or sent, that has all the words in its text or topic, newest first.
Letter case does not matter, and a word may be a part of a longer one. Attached files are not searched.

It decrypts in memory, marks nothing read and spends no open. To search the ledger, use recall.`
	cmd.Example = "  saipost search --as bob flaky arm64\n  saipost search --as bob --sent --to alice --since 3d migration"
	q := a.filterFlags(cmd, "only mail to this `seat`")
	cmd.Flags().BoolVar(&q.Sent, "sent", false, "only mail that you sent")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		found, err := c.Search(ctx, strings.Join(args, " "), *q)
		return front.Answer(a.App, found, err, func(p *front.Page) { a.describeFound(p, c, found) })
	})
}

func (a *app) describeFound(p *front.Page, c *client.Client, found client.Found) {
	p.Table("ID", "FROM", "TO", "TOPIC", "RECEIVED", "STATE", "EXCERPT")
	for _, hit := range found.Items {
		received := when.Stamp(hit.ReceivedAt)
		p.Row(hit.ID.Short(), sender(hit.Item), hit.To, topic(hit.Item), received, string(hit.State), "| "+hit.Excerpt)
	}
	if len(found.Items) == 0 {
		searched := front.Count(found.Searched, "message", "messages")
		p.Linef("Nothing found in %s of %s in %s.", searched, a.Seat, c.Office())
	}
	if found.Unreadable > 0 {
		p.Linef("Left out: %s that cannot be opened here, such as mail that an older release sent.",
			front.Count(found.Unreadable, "message", "messages"))
	}
	if found.More {
		p.Linef("There is more: add --cursor %s", found.Cursor)
	}
}

// shelfFlags declares the flags with which scan lists other mail than the inbox.
func (a *app) shelfFlags(cmd *cobra.Command, q *postoffice.Query) {
	cmd.Flags().BoolVar(&q.Sent, "sent", false, "list the mail that you sent instead, each copy with its state")
	cmd.Flags().BoolVar(&q.Owed, "owed", false, "list the questions that lack an answer, to you and from you")
	a.Before(cmd, func() error {
		if (q.Sent || q.Owed) && !cmd.Flags().Changed("state") {
			q.State = postoffice.AnyState
		}
		return nil
	})
}

// noneShelved is noMail, for those flags.
func (a *app) noneShelved(p *front.Page, c *client.Client, q postoffice.Query) {
	what := "sent mail"
	if q.Owed {
		what = "open questions"
	}
	if q.From+q.To+string(q.Kind)+q.Topic != "" || q.State != postoffice.AnyState || !q.Since.IsZero() || !q.Until.IsZero() {
		what = "matching " + what
	}
	if q.Cursor != "" {
		what += " past the cursor"
	}
	p.Linef("No %s of %s in %s.", what, cmp.Or(a.Seat, q.From, q.To), c.Office())
}
