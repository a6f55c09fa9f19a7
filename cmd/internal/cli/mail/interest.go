package mail

import (
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) interestGroup() *cobra.Command {
	add := front.Command("add VERDICT", "Give open_r3, open_r2 or ignore to topics, kinds or senders")
	add.Long = `Give open_r3, open_r2 or ignore to topics, kinds or senders.

Each value is a rule of its own. A message gets the highest verdict of the rules
that match it, or DEFER if none does. A verdict hides nothing.`
	add.Example = "  saipost interest add open_r3 --as bob --kind warning --from lead\n  saipost interest add ignore --as bob --topic chatter"
	add.ValidArgs = []string{"open_r3", "open_r2", "ignore"}
	remove := front.Command("remove", "Remove rules")
	remove.Example = "  saipost interest remove --as bob --topic chatter"
	added, removed := a.matchFlags(add), a.matchFlags(remove)
	return front.Group("interest", "Keep a seat's rules for what deserves attention",
		a.onInterests(&cobra.Command{Use: "list", Short: "List the rules", Example: "  saipost interest list --as bob"}, nil),
		a.onInterests(add, func(args []string) (change postoffice.SettingsChange) {
			for _, match := range added() {
				a.remarkOnKind(match)
				change.Add = append(change.Add, postoffice.Interest{Match: match, Verdict: postoffice.Verdict(args[0])})
			}
			return change
		}),
		a.onInterests(remove, func([]string) postoffice.SettingsChange { return postoffice.SettingsChange{Remove: removed()} }),
		a.onInterests(&cobra.Command{Use: "clear", Short: "Remove every rule", Example: "  saipost interest clear --as bob"},
			func([]string) postoffice.SettingsChange { return postoffice.SettingsChange{ClearInterests: true} }),
	)
}

func (a *app) matchFlags(cmd *cobra.Command) func() []postoffice.Match {
	fields := []postoffice.Field{postoffice.ByTopic, postoffice.ByKind, postoffice.BySender}
	values := []*[]string{
		cmd.Flags().StringSlice("topic", nil, "`topics`, as send takes them; letter case matters"),
		cmd.Flags().StringSlice("kind", nil, "`kinds` of message"),
		cmd.Flags().StringSlice("from", nil, "sending `seats`"),
	}
	cmd.MarkFlagsOneRequired("topic", "kind", "from")
	front.CompleteWords(cmd, "kind", compose.KindNames()...)
	a.CompleteSeats(cmd, "from")
	return func() (matches []postoffice.Match) {
		for i, field := range fields {
			typed := *values[i]
			if field != postoffice.ByTopic { // which may have spaces
				typed = front.Names(typed)
			}
			for _, value := range typed {
				matches = append(matches, postoffice.Match{Field: field, Value: value})
			}
		}
		return matches
	}
}

// remarkOnKind warns of a rule that covers more than the word that was typed for it.
func (a *app) remarkOnKind(match postoffice.Match) {
	kind, err := envelope.ParseKind(match.Value)
	if match.Field == postoffice.ByKind && err == nil && !strings.EqualFold(string(kind), match.Value) {
		a.Remark(match.Value + " is sent as the kind " + string(kind) + ", so the rule covers all mail of that kind")
	}
}

// onInterests makes a change, if there is one, and lists the rules.
func (a *app) onInterests(cmd *cobra.Command, change func(args []string) postoffice.SettingsChange) *cobra.Command {
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		var settings postoffice.Settings
		switch {
		case a.Seat == "":
			err = refusal.SeatRequired.New("interest rules belong to a seat")
		case change == nil:
			settings, err = c.Settings(ctx, a.Seat)
		default:
			settings, err = c.ChangeSettings(ctx, a.Seat, change(args))
		}
		return front.Answer(a.App, settings, err, func(p *front.Page) {
			if len(settings.Interests) == 0 {
				p.Linef("%s has no interest rules in %s, so all its mail is DEFER.", settings.Seat, c.Office())
			}
			p.Table("VERDICT", "FIELD", "VALUE")
			for _, interest := range settings.Interests {
				p.Row(string(interest.Verdict), string(interest.Field), interest.Value)
			}
		})
	})
}
