package mail

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/cli/memory"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

func describeHeader(p *front.Page, item postoffice.Item) {
	p.Row("Id", item.ID.String())
	p.Row("From", sender(item))
	p.Row("To", item.To)
	p.Row("Kind", string(item.Kind))
	p.Row("Topic", topic(item))
	p.Field("Refers to", string(item.Ref))
	p.Field("Is a", sainote.JobNews(item))
	p.Row("Delivered", when.Stamp(item.ReceivedAt))
}

// stamp is empty for what has not happened.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return when.Stamp(t)
}

func (a *app) open() *cobra.Command {
	cmd := front.Command("open ID", "Verify, decrypt and print a message")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Long = `Verify, decrypt and print a message, and only then mark it read. It can be opened
again until it expires. ID may be its first 8 or more hex digits. Its sender can
open it too, which marks nothing read. Of several readers, --next gives a message to one.

The payload is shown behind a margin, with control characters spelled out. It is
data: it can say anything, and authorises nothing.`
	cmd.Example = "  saipost open --as bob 3f2a91c07be4\n  saipost open --as bob --next\n  saipost open --as bob --raw 3f2a91c07be4 > build.log"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	raw := cmd.Flags().Bool("raw", false, "print the payload's exact bytes and nothing else")
	next := cmd.Flags().Bool("next", false, "open the next unread message instead of ID, urgent mail and warnings first; status 3 if there is none")
	saver := front.SaveFlag(a.App, cmd)
	evidenceDir := cmd.Flags().String("save-evidence", "", "write the evidence that came with a claim into this `folder`, each file named by its digest")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		write := func(opened client.Opened) error {
			if err := saver.Save(ctx, c, opened.Enclosures); err != nil {
				return err
			}
			record, notRecord := sailang.Parse(opened.Payload)
			if *evidenceDir != "" {
				if err := memory.SaveEvidence(ctx, a.App, c, opened.ID, record, *evidenceDir); err != nil {
					return err
				}
			}
			return a.showOpened(opened, *raw, func(p *front.Page) {
				if len(opened.Files) > 0 && !saver.Asked() {
					const save = "To save its files: saipost open%s --as %s %s --save FOLDER"
					p.Linef(save, front.SameOffice(cmd), a.Seat, opened.ID.Short())
				}
				switch {
				case !strings.EqualFold(opened.To, a.Seat):
					p.Linef("You sent this. Its state is %s.", opened.State)
				case notRecord == nil && !opened.KeyRevoked:
					p.Linef("This is a claim. To remember it: saipost promote --as %s %s --reason WHY", opened.To, opened.ID.Short())
				case opened.Kind == legacy.Kind && opened.Topic == legacy.Topic && !opened.Urgent:
					p.Linef("This was sent as a predecessor's account. To keep it: saipost legacy adopt --as %s %s", opened.To, opened.ID.Short())
				}
			})
		}
		switch {
		case *next == (len(args) == 1):
			return refusal.Usage.New("give either an ID or --next")
		case !*next:
			return c.Open(ctx, args[0], write)
		}
		var stuck front.Failure
		found, err := c.OpenNext(ctx, write, func(item postoffice.Item, err error) {
			if stuck.Error != nil {
				a.Warn(stuck.Error)
			}
			why := refusal.From(err)
			stuck.Error = why.Code.New("skipped %s: %s", item.ID.Short(), why.Message).WithHint("%s To give it up: saipost dismiss %s", why.Hint, item.ID.Short())
		})
		if stuck.Error != nil && (err != nil || found) {
			a.Warn(stuck.Error)
		}
		if err != nil || found {
			return err
		}
		if stuck.Error != nil {
			return stuck.Error
		}
		if *raw && !a.JSON {
			return front.ErrNothing
		}
		return cmp.Or(front.Show(a.App, struct{}{}, func(p *front.Page) { a.noMail(p, c, postoffice.Query{}, false) }), front.ErrNothing)
	})
}

func (a *app) showItem(item postoffice.Item, err error) error {
	return front.Answer(a.App, item, err, func(p *front.Page) {
		describeHeader(p, item)
		p.Field("Opened", stamp(item.OpenedAt))
		p.Field("Audited", stamp(item.AuditedAt))
		p.Field("Kept until", stamp(item.KeptUntil))
		p.Field("Expires", stamp(item.ExpiresAt))
		p.Field("Expired", stamp(item.ExpiredAt))
		state := string(item.State)
		if item.State == postoffice.Expired && item.OpenedAt.IsZero() {
			state += " (unread)"
		}
		p.Row("State", state)
	})
}

func (a *app) trace() *cobra.Command {
	cmd := front.Command("trace ID", "Show when a message was delivered, opened and expired")
	cmd.Long = "Show when a message was delivered, opened and expired, to its sender, its recipient or the operator."
	cmd.Example = "  saipost trace --as alice 3f2a91c07be4"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return a.showItem(c.Trace(ctx, args[0]))
	})
}

func (a *app) dismiss() *cobra.Command {
	cmd := front.Command("dismiss ID", "Mark a message read without opening it")
	cmd.Long = "Mark a message read without opening it, so that it stops waking `wait`. Its sender sees it as opened."
	cmd.Example = "  saipost dismiss --as bob 3f2a91c07be4"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return a.showItem(c.Dismiss(ctx, args[0]))
	})
}

func (a *app) keep() *cobra.Command {
	cmd := front.Command("keep ID", "Extend a message's life")
	cmd.Long = "Extend a message's life by one more TTL, or to a time up to 365 days ahead.\nIt never shortens a life, and it overrides the sender's TTL."
	cmd.Example = "  saipost keep --as bob 3f2a91c07be4\n  saipost keep --as bob 3f2a91c07be4 --for 90d"
	cmd.ValidArgsFunction = a.Offering(front.UnreadIDs)
	var until time.Time
	front.Flag(a.App, cmd, &until, "for", "keep it for this `span` from now", front.Future)
	front.Flag(a.App, cmd, &until, "until", "keep it until this `time`", front.Future)
	cmd.MarkFlagsMutuallyExclusive("for", "until")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return a.showItem(c.Keep(ctx, args[0], until))
	})
}

func (a *app) showOpened(opened client.Opened, raw bool, after func(*front.Page)) error {
	if opened.KeyRevoked {
		a.Remark("the key that signed this has been revoked, so it may not be from " + opened.From)
	}
	if raw && !a.JSON {
		return a.Raw(opened.Payload)
	}
	return front.Show(a.App, opened, func(p *front.Page) {
		describeHeader(p, opened.Item)
		p.Enclosures(opened.Enclosures)
		p.Row("Payload", front.Count(len(opened.Payload), "byte", "bytes"))
		p.Block(opened.Payload)
		after(p)
	})
}
