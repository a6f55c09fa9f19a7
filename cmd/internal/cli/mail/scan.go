package mail

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// queryFlags declares the flags that scan and wait share, and returns the reader of what they say.
func (a *app) queryFlags(cmd *cobra.Command) func() (postoffice.Query, error) {
	var q postoffice.Query
	flags := cmd.Flags()
	flags.StringVar(&q.From, "from", "", "only mail from this `seat`")
	flags.StringVar(&q.To, "to", "", "for the operator: only this `seat`'s inbox")
	flags.StringVar((*string)(&q.Kind), "kind", "", "only this `kind`")
	flags.StringVar(&q.Topic, "topic", "", "only this `topic`, exactly as spelled")
	since := flags.String("since", "", "only mail received at or after this `time`, or span ago")
	until := flags.String("until", "", "only mail received before this `time`, or span ago")
	flags.StringVar(&q.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	flags.IntVar(&q.Limit, "limit", postoffice.DefaultLimit, "the most `messages` to list")
	flags.IntVar(&q.Budget, "budget", postoffice.MaxRows, "the most `rows` to look at")
	raise := flags.StringSlice("raise", nil, "raise a message's verdict for this listing: `ID=VERDICT`")
	a.CompleteSeats(cmd, "from", "to")
	front.CompleteWords(cmd, "kind", front.KindNames()...)
	return func() (_ postoffice.Query, err error) {
		if q.Limit == 0 || q.Budget == 0 {
			return q, refusal.BadBudget.New("0 could mean none or all; a limit or a row budget is from 1 to %d", postoffice.MaxRows)
		}
		q.Raise = map[string]postoffice.Verdict{}
		for _, pair := range *raise {
			id, verdict, _ := strings.Cut(pair, "=")
			q.Raise[id] = postoffice.Verdict(verdict)
		}
		if q.Since, err = front.ParseTime(*since, when.Ago); err == nil {
			q.Until, err = front.ParseTime(*until, when.Ago)
		}
		return q, err
	}
}

func (a *app) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scan", Short: "List headers, oldest first", Args: cobra.NoArgs,
		Long: "List headers, oldest first. It reads no payload and marks nothing read. Filters are ANDed.\nThe operator sees every seat's mail.\n\n" +
			"With --triage it also decrypts each message here, and fixed rules judge the ones that\nare claims. What they cannot read is never ignored. `saipost dictionary` lists the atoms.",
		Example: `  saipost scan --as bob
  saipost scan --as bob --from alice --kind warning --since 24h --state all
  saipost scan --as bob --json --limit 20 --cursor 14c0ffee2a91
  saipost scan --as bob --triage --subject queue`,
	}
	read := a.queryFlags(cmd)
	state := cmd.Flags().String("state", "unread", "which mail: unread, read, expired or all")
	triaging := a.triageFlags(cmd)
	front.CompleteWords(cmd, "state", "unread", "read", "expired", "all")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		q, err := read()
		if err != nil {
			return err
		}
		q.State = postoffice.State(*state)
		if triaging.asked() {
			return triaging.run(ctx, c, q)
		}
		found, err := c.Scan(ctx, q)
		if err != nil {
			return err
		}
		return a.showPage(c, q, found)
	})
}

func (a *app) wait() *cobra.Command {
	cmd := &cobra.Command{
		Use: "wait", Short: "Block until there is unread mail, then list it", Args: cobra.NoArgs,
		Long:    "Block until there is unread mail past the cursor, then list it as scan does.\nIt returns at once if there is some already, and with status 3 after --timeout.",
		Example: "  saipost wait --as bob --timeout 10m && saipost open --as bob --next\n  saipost wait --as bob --json --cursor 14c0ffee2a91",
	}
	read := a.queryFlags(cmd)
	readTimeout := timeoutFlag(cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		q, err := read()
		timeout, badTimeout := readTimeout()
		if err := cmp.Or(err, badTimeout); err != nil {
			return err
		}
		found, err := c.Wait(ctx, q, timeout)
		if err != nil {
			return err
		}
		if err := a.showPage(c, q, found); err != nil || len(found.Items) > 0 {
			return err
		}
		return front.ErrNothing
	})
}

// ItemTable lists messages.
func ItemTable(p *front.Page, items []postoffice.Item) {
	rows := [][]string{{"ID", "FROM", "TO", "KIND", "TOPIC", "RECEIVED", "STATE", "VERDICT"}}
	for _, item := range items {
		rows = append(rows, []string{
			item.ID.Short(), sender(item), item.To, string(item.Kind), item.Topic, when.Stamp(item.ReceivedAt), string(item.State), string(item.Verdict),
		})
	}
	p.Table(rows)
}

func (a *app) showPage(c *client.Client, q postoffice.Query, found postoffice.Page) error {
	return front.Show(a.App, found, func(p *front.Page) {
		if len(found.Items) > 0 {
			ItemTable(p, found.Items)
		} else {
			a.noMail(p, c, q, found.More)
		}
		showCursor(p, found.Cursor, found.More)
	})
}

func showCursor(p *front.Page, cursor string, more bool) {
	if more {
		p.Linef("There is more: add --cursor %s", cursor)
	} else {
		p.Linef("cursor %s", cursor)
	}
}

// noMail names the seat and the office, as an empty list is often a look in the wrong place.
func (a *app) noMail(p *front.Page, c *client.Client, q postoffice.Query, more bool) {
	what := strings.TrimPrefix(strings.ToLower(string(cmp.Or(q.State, postoffice.Unread)))+" mail", "all ")
	if q.From+string(q.Kind)+q.Topic != "" || !q.Since.IsZero() || !q.Until.IsZero() {
		what = "matching " + what
	}
	switch {
	case more:
		what += " within the row budget"
	case q.Cursor != "":
		what += " past the cursor"
	}
	p.Linef("No %s for %s in %s.", what, cmp.Or(q.To, a.Seat, "any seat"), c.Office())
}

// timeoutFlag declares --timeout. Without it the timeout is negative.
func timeoutFlag(cmd *cobra.Command) func() (time.Duration, error) {
	typed := cmd.Flags().String("timeout", "", "give up waiting after this `span`, such as 30s (default: never)")
	return func() (time.Duration, error) {
		if *typed == "" {
			return -1, nil
		}
		return when.Span(*typed)
	}
}

func (a *app) thread() *cobra.Command {
	cmd := &cobra.Command{
		Use: "thread ID", Short: "List the conversation that a message is part of", Args: cobra.ExactArgs(1),
		Long:    "List the headers of the conversation that a message is part of, oldest first.\nA seat sees the messages that it sent or received, and the operator all.",
		Example: "  saipost thread --as bob 3f2a91c07be4", ValidArgsFunction: a.Offering(front.UnreadIDs),
	}
	limit := cmd.Flags().Int("limit", 1000, "the most `messages` to list")
	cursor := cmd.Flags().String("cursor", "", "go on from the `cursor` of an earlier page")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		found, err := c.Thread(ctx, args[0], *cursor, *limit)
		if err != nil {
			return err
		}
		return front.Show(a.App, found, func(p *front.Page) {
			rows := [][]string{{"ID", "REFERS TO", "FROM", "TO", "KIND", "TOPIC", "RECEIVED", "STATE"}}
			for _, item := range found.Items {
				parent := "-"
				if id, ok := envelope.ParseHash(string(item.Ref)); ok {
					parent = id.Short()
				}
				rows = append(rows, []string{item.ID.Short(), parent, sender(item), item.To, string(item.Kind), item.Topic, when.Stamp(item.ReceivedAt), string(item.State)})
			}
			p.Table(rows)
			if found.More {
				p.Linef("There is more: add --cursor %s", found.Cursor)
			}
		})
	})
}

// sender never names a seat plainly for mail that a thief may have signed.
func sender(item postoffice.Item) string {
	if item.KeyRevoked {
		return item.From + " (revoked key)"
	}
	if item.Unverified {
		return item.From + " (unverified)"
	}
	return item.From
}
