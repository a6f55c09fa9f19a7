package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// queryFlags declares the flags that scan and wait share, and returns the reader of what they say.
func (a *app) queryFlags(cmd *cobra.Command) func() (postoffice.Query, error) {
	var q postoffice.Query
	flags := cmd.Flags()
	flags.Var(&single{value: &q.From}, "from", "only mail from this `seat`")
	flags.Var(&single{value: &q.To}, "to", "for the operator: only this `seat`'s inbox")
	flags.Var(&single{value: (*string)(&q.Kind)}, "kind", "only this `kind`")
	flags.Var(&single{value: &q.Topic}, "topic", "only this `topic`, exactly as spelled")
	since := flags.String("since", "", "only mail received at or after this `time`, or span ago")
	until := flags.String("until", "", "only mail received before this `time`, or span ago")
	flags.StringVar(&q.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	flags.IntVar(&q.Limit, "limit", postoffice.DefaultLimit, "the most `messages` to list")
	flags.IntVar(&q.Budget, "budget", postoffice.MaxRows, "the most `rows` to look at")
	raise := flags.StringSlice("raise", nil, "raise a message's verdict for this listing: `ID=VERDICT`")
	a.completeSeats(cmd, "from", "to")
	completeWords(cmd, "kind", kindNames()...)
	return func() (_ postoffice.Query, err error) {
		if q.Limit == 0 || q.Budget == 0 {
			return q, refusal.BadBudget.New("0 could mean none or all; a limit or a row budget is from 1 to %d", postoffice.MaxRows)
		}
		q.Raise = map[string]postoffice.Verdict{}
		for _, pair := range *raise {
			id, verdict, _ := strings.Cut(pair, "=")
			q.Raise[id] = postoffice.Verdict(verdict)
		}
		if q.Since, err = parseTime(*since, when.Ago); err == nil {
			q.Until, err = parseTime(*until, when.Ago)
		}
		return q, err
	}
}

func (a *app) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scan", Short: "List headers, oldest first", Args: cobra.NoArgs,
		Long: "List headers, oldest first. It reads no payload and marks nothing read. Filters are ANDed.\nThe operator sees every seat's mail.",
		Example: `  saipost scan --as bob
  saipost scan --as bob --from alice --kind warning --since 24h --state all
  saipost scan --as bob --json --limit 20 --cursor 14c0ffee2a91`,
	}
	read := a.queryFlags(cmd)
	state := new("unread")
	cmd.Flags().Var(&single{value: state}, "state", "which mail: unread, read, expired or all")
	completeWords(cmd, "state", "unread", "read", "expired", "all")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		q, err := read()
		if err != nil {
			return err
		}
		q.State = postoffice.State(*state)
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
	typedTimeout := cmd.Flags().String("timeout", "", "give up after this `span`, such as 30s (default: never)")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		q, err := read()
		timeout := time.Duration(-1)
		if err == nil && *typedTimeout != "" {
			timeout, err = when.Span(*typedTimeout)
		}
		if err != nil {
			return err
		}
		found, err := c.Wait(ctx, q, timeout)
		if err != nil {
			return err
		}
		if err := a.showPage(c, q, found); err != nil || len(found.Items) > 0 {
			return err
		}
		return errNothing
	})
}

func itemTable(p *page, items []postoffice.Item) {
	rows := [][]string{{"ID", "FROM", "TO", "KIND", "TOPIC", "RECEIVED", "STATE", "VERDICT"}}
	for _, item := range items {
		rows = append(rows, []string{
			item.ID.Short(), item.From, item.To, string(item.Kind), item.Topic, when.Stamp(item.ReceivedAt), string(item.State), string(item.Verdict),
		})
	}
	p.table(rows)
}

func (a *app) showPage(c *client.Client, q postoffice.Query, found postoffice.Page) error {
	return show(&a.printer, found, func(p *page) {
		if len(found.Items) > 0 {
			itemTable(p, found.Items)
		} else {
			a.noMail(p, c, q, found.More)
		}
		if found.More {
			p.linef("There is more: add --cursor %s", found.Cursor)
		} else {
			p.linef("cursor %s", found.Cursor)
		}
	})
}

// noMail names the seat and the office, as an empty list is often a look in the wrong place.
func (a *app) noMail(p *page, c *client.Client, q postoffice.Query, more bool) {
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
	p.linef("No %s for %s in %s.", what, cmp.Or(q.To, a.seat, "any seat"), c.Office())
}
