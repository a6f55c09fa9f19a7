package mail

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

// filterFlags declares the flags that scan, wait and search share, and returns what they say.
func (a *app) filterFlags(cmd *cobra.Command, toUsage string) *postoffice.Query {
	q := &postoffice.Query{}
	flags := cmd.Flags()
	flags.StringVar(&q.From, "from", "", "only mail from this `seat`")
	flags.StringVar(&q.To, "to", "", toUsage)
	flags.StringVar((*string)(&q.Kind), "kind", "", "only this `kind`")
	flags.StringVar(&q.Topic, "topic", "", "only this `topic`, exactly as spelled")
	front.Flag(a.App, cmd, &q.Since, "since", "only mail received at or after this `time`, or span ago", front.Past)
	front.Flag(a.App, cmd, &q.Until, "until", "only mail received before this `time`, or span ago", front.Past)
	flags.StringVar(&q.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	flags.IntVar(&q.Limit, "limit", postoffice.DefaultLimit, "the most `messages` to list")
	a.CompleteSeats(cmd, "from", "to")
	front.CompleteWords(cmd, "kind", compose.KindNames()...)
	a.Before(cmd, func() error { return checkNotZero("limit", q.Limit) })
	return q
}

func checkNotZero(what string, rows int) error {
	if rows == 0 {
		return refusal.BadBudget.New("0 could mean none or all; a %s is from 1 to %d", what, postoffice.MaxRows)
	}
	return nil
}

// queryFlags is filterFlags, with the flags that only scan and wait have.
func (a *app) queryFlags(cmd *cobra.Command) *postoffice.Query {
	q := a.filterFlags(cmd, "only mail to this `seat`: for the operator, or with --sent or --owed")
	q.Raise = map[string]postoffice.Verdict{}
	flags := cmd.Flags()
	flags.IntVar(&q.Budget, "budget", postoffice.MaxRows, "the most `rows` to look at")
	raise := flags.StringSlice("raise", nil, "raise a message's verdict for this listing: `ID=VERDICT`")
	a.Before(cmd, func() error {
		for _, pair := range *raise {
			id, verdict, _ := strings.Cut(pair, "=")
			q.Raise[id] = postoffice.Verdict(verdict)
		}
		return checkNotZero("row budget", q.Budget)
	})
	return q
}

func (a *app) scan() *cobra.Command {
	cmd := front.Command("scan", "List headers, oldest first")
	cmd.Long = "List headers, oldest first. It reads no payload and marks nothing read. Filters are ANDed.\nThe operator sees every seat's mail.\n\n" +
		"With --triage it also decrypts each message here, and fixed rules judge the ones that\nare claims. What they cannot read is never ignored. `saipost dictionary` lists the atoms."
	cmd.Example = `  saipost scan --as bob
  saipost scan --as bob --from alice --kind warning --since 24h --state all
  saipost scan --as bob --json --limit 20 --cursor 14c0ffee2a91
  saipost scan --as bob --sent --to alice
  saipost scan --as bob --owed
  saipost scan --as bob --triage --subject queue`
	q := a.queryFlags(cmd)
	cmd.Flags().StringVar((*string)(&q.State), "state", "unread", "which mail: unread, read, expired or all, which is the default with --sent or --owed")
	a.shelfFlags(cmd, q)
	triaging := a.triageFlags(cmd)
	front.CompleteWords(cmd, "state", "unread", "read", "expired", "all")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if triaging.asked() {
			return triaging.run(ctx, c, *q)
		}
		found, err := c.Scan(ctx, *q)
		return a.showPage(c, *q, found, err)
	})
}

func (a *app) wait() *cobra.Command {
	cmd := front.Command("wait", "Block until there is unread mail, then list it")
	cmd.Long = "Block until there is unread mail past the cursor, then list it as scan does, but with\nurgent mail and warnings first. It returns at once if there is some already,\nand with status 3 after --timeout."
	cmd.Example = "  saipost wait --as bob --timeout 10m && saipost open --as bob --next\n  saipost wait --as bob --json --cursor 14c0ffee2a91"
	q := a.queryFlags(cmd)
	timeout := a.timeoutFlag(cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		found, err := c.Wait(ctx, *q, *timeout)
		err = a.showPage(c, *q, found, err)
		if err != nil || len(found.Items) > 0 {
			return err
		}
		return front.ErrNothing
	})
}

// ItemTable lists messages.
func ItemTable(p *front.Page, items []postoffice.Item) {
	p.Table("ID", "FROM", "TO", "KIND", "TOPIC", "RECEIVED", "STATE", "VERDICT")
	for _, item := range items {
		p.Row(
			item.ID.Short(), sender(item), item.To, string(item.Kind), topic(item), when.Stamp(item.ReceivedAt),
			string(item.State), string(item.Verdict), sainote.JobNews(item),
		)
	}
}

func (a *app) showPage(c *client.Client, q postoffice.Query, found postoffice.Page, err error) error {
	return front.Answer(a.App, found, err, func(p *front.Page) {
		ItemTable(p, found.Items)
		if len(found.Items) == 0 {
			a.noMail(p, c, q, found.More)
		}
		if len(found.Items) == 0 && found.Held > 0 {
			p.Linef("%d left to other readers. The answer to an ask of yours comes with ask --resume ID.", found.Held)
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
	if q.Sent || q.Owed {
		a.noneShelved(p, c, q)
		return
	}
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
func (a *app) timeoutFlag(cmd *cobra.Command) *time.Duration {
	timeout := new(time.Duration(-1))
	front.Flag(a.App, cmd, timeout, "timeout", "give up waiting after this `span`, such as 30s (default: never)", when.Span)
	return timeout
}

func (a *app) thread() *cobra.Command {
	cmd := front.Command("thread ID", "List the conversation that a message is part of")
	cmd.Long = "List the headers of the conversation that a message is part of, oldest first.\nA seat sees the messages that it sent or received, and the operator all."
	cmd.Example = "  saipost thread --as bob 3f2a91c07be4"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	limit := cmd.Flags().Int("limit", 1000, "the most `messages` to list")
	cursor := cmd.Flags().String("cursor", "", "go on from the `cursor` of an earlier page")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		found, err := c.Thread(ctx, args[0], *cursor, *limit)
		return front.Answer(a.App, found, err, func(p *front.Page) {
			p.Row("ID", "REFERS TO", "FROM", "TO", "KIND", "TOPIC", "RECEIVED", "STATE")
			for _, item := range found.Items {
				parent := "-"
				if id, ok := envelope.ParseHash(string(item.Ref)); ok {
					parent = id.Short()
				}
				p.Row(item.ID.Short(), parent, sender(item), item.To, string(item.Kind), topic(item), when.Stamp(item.ReceivedAt), string(item.State))
			}
			if found.More {
				p.Linef("There is more: add --cursor %s", found.Cursor)
			}
		})
	})
}

func topic(item postoffice.Item) string { return front.Topic(item.Topic, item.Urgent) }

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

// triaging is what the flags of scan --triage say.
type triaging struct {
	*app
	on         bool
	interest   sailang.Interest
	dictionary *string
}

func (a *app) triageFlags(cmd *cobra.Command) *triaging {
	t, flags := &triaging{app: a, dictionary: front.DictionaryFlag(cmd)}, cmd.Flags()
	flags.BoolVar(&t.on, "triage", false, "judge claims by their content, and mark nothing read; each flag about triage implies it")
	flags.StringSliceVar(&t.interest.Atoms, "atom", nil, "triage: `atoms` that make a claim relevant")
	flags.StringSliceVar(&t.interest.Subjects, "subject", nil, "triage: `subjects` that make a claim relevant")
	flags.StringSliceVar(&t.interest.Watched, "watch", nil, "triage: `ids` of records; open what supports, refutes or conflicts with one")
	flags.StringSliceVar(&t.interest.Noise, "noise", nil, "triage: `atoms` that alone make a claim not worth reading")
	return t
}

func (t *triaging) asked() bool {
	return t.on || *t.dictionary != "" || len(t.interest.Atoms)+len(t.interest.Subjects)+len(t.interest.Watched)+len(t.interest.Noise) > 0
}

func (t *triaging) run(ctx context.Context, c *client.Client, q postoffice.Query) error {
	profile, err := t.Profile(*t.dictionary)
	if err != nil {
		return err
	}
	found, err := c.Triage(ctx, q, profile, t.interest)
	return front.Answer(t.App, found, err, func(p *front.Page) {
		p.Table("ID", "FROM", "TOPIC", "VERDICT", "RULE", "FRAME")
		for _, item := range found.Items {
			if item.Error != nil {
				item.Frame = string(item.Error.Code)
			}
			p.Row(item.ID.Short(), sender(item.Item), topic(item.Item), string(item.Verdict), item.Rule, item.Frame)
		}
		if len(found.Items) == 0 {
			t.noMail(p, c, q, found.More)
		}
		for _, alias := range found.Aliases {
			p.Linef("%s is the record %s", alias.Name, alias.Target)
		}
		showCursor(p, found.Cursor, found.More)
	})
}

func (a *app) dictionary() *cobra.Command {
	cmd := front.Command("dictionary", "List the atoms that triage can read in a claim")
	cmd.Example = "  saipost dictionary\n  saipost dictionary --dictionary team.json"
	file := front.DictionaryFlag(cmd)
	return a.Runs(cmd, func(context.Context, []string) error {
		profile, err := a.Profile(*file)
		return front.Answer(a.App, struct {
			Profile envelope.Hash  `json:"profile"`
			Atoms   []sailang.Atom `json:"atoms"`
		}{profile.ID(), profile.Atoms()}, err, func(p *front.Page) {
			p.Table("ATOM", "IN A FRAME", "MEANING")
			for _, atom := range profile.Atoms() {
				p.Row(atom.Name, atom.Wire, atom.Render)
			}
			p.Linef("profile %s", profile.ID())
		})
	})
}
