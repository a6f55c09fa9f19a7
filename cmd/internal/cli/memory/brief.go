package memory

import (
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) brief() *cobra.Command {
	cmd := front.Command("brief [QUERY]", "Give a seat what it needs to start, within a budget of tokens")
	cmd.Long = `Give what is decided and ruled out, what waits for the seat, open disputes, its jobs and unanswered
questions, its predecessors' accounts, what has changed since its last briefing, and the best-supported
claims and memories. It says what did not fit.
A QUERY narrows it to a task. What binds stays, and the changes are left to the next briefing.`
	cmd.Example = "  saipost brief --as bob\n  saipost brief --as bob --budget 600 \"the retry queue\""
	cmd.Args = cobra.ArbitraryArgs
	budget := cmd.Flags().Int("budget", postoffice.DefaultBriefing, "the most `tokens` of the text, from 200 to 20000")
	peek := cmd.Flags().Bool("peek", false, "leave the changes for the seat's next briefing too")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if *budget == 0 {
			return refusal.BadBudget.New("a budget of 0 tokens has no room").WithHint("Leave --budget out.")
		}
		b, err := l.Brief(ctx, client.BriefQuery{Budget: *budget, Task: strings.Join(args, " "), Peek: true})
		err = front.Answer(a.App, b, err, func(p *front.Page) { p.Lines(b.Text) })
		if err != nil || *peek {
			return err
		}
		if err := l.Briefed(ctx, b); err != nil {
			a.Remark("the next briefing will repeat these changes: " + err.Error())
		}
		return nil
	})
}
