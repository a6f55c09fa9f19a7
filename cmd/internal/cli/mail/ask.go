package mail

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) ask() *cobra.Command {
	cmd := front.Command("ask --to SEAT[,SEAT...]|@LIST TEXT", "Send a question, and wait for each recipient's reply")
	cmd.Long = `Send a question, and wait for each recipient's first reply to it, and for no other mail. Print the
answers, and then mark them read. No wait or open --next under the seat is given them.

If one is missing after --timeout, the status is 3, and it prints the command that goes on waiting.
An answer that comes later is kept for that command for an hour, and is then ordinary mail.
"saipost scan --owed" lists the questions that lack an answer.`
	cmd.Example = `  saipost ask --as alice --to bob,carol --timeout 10m "Is the schema frozen?"
  saipost ask --as alice --resume 3f2a91c07be4 --timeout 1h`
	read := a.addressedFlags(cmd)
	flags := cmd.Flags()
	resume := flags.StringSlice("resume", nil, "send nothing, and wait for the answers to these `ids` of your own mail")
	key := flags.String("key", "", "any `text`, as an idempotency key: repeating the command asks nothing twice")
	timeout := a.timeoutFlag(cmd)
	flags.Lookup("kind").DefValue = "question"
	delete(flags.Lookup("to").Annotations, cobra.BashCompOneRequiredFlag)
	cmd.MarkFlagsOneRequired("to", "resume")

	start := func(ctx context.Context, c *client.Client, args []string) (*client.Asking, error) {
		if flags.Changed("resume") {
			if err := checkResume(cmd, args); err != nil {
				return nil, err
			}
			return c.Resume(ctx, session.OfShell(), front.Names(*resume)...)
		}
		if flags.Changed("key") && *key == "" { // an unset variable would silently lose the promise
			return nil, refusal.BadIdempotencyKey.New("--key is empty")
		}
		letter, err := read(ctx, c, args)
		if err != nil {
			return nil, err
		}
		letter.Key = *key
		if !flags.Changed("kind") {
			letter.Kind = envelope.Question
		}
		return c.Ask(ctx, session.OfShell(), letter)
	}
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		asking, err := start(ctx, c, args)
		if err != nil {
			return err
		}
		defer asking.Close(ctx)
		return a.awaitAnswers(ctx, cmd, asking, *timeout)
	})
}

// checkResume refuses what only a new question has, which would otherwise be dropped in silence.
func checkResume(cmd *cobra.Command, text []string) error {
	extra := len(text) > 0
	cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		extra = extra || flag.Changed && flag.Name != "resume" && flag.Name != "timeout"
	})
	if extra {
		return refusal.Usage.New("--resume sends nothing, so only --timeout goes with it").
			WithHint("Write several ids as --resume ID,ID without spaces.")
	}
	return nil
}

// asked is the result of ask.
type asked struct {
	client.Answers
	Deliveries []postoffice.Delivery `json:"deliveries,omitempty"`
	Resume     string                `json:"resume,omitempty"` // the command that goes on waiting
	front.Failure

	sameOffice string
}

func (a *app) awaitAnswers(ctx context.Context, cmd *cobra.Command, asking *client.Asking, timeout time.Duration) error {
	result := asked{Deliveries: asking.Deliveries, sameOffice: front.SameOffice(cmd)}
	for _, d := range asking.Deliveries { // first, so that whoever gives up the wait knows what was sent
		if d.Err() != nil {
			result.Error = cmp.Or(result.Error, &d.Error)
		}
		if d.Status == postoffice.Skipped {
			a.Remark("SKIPPED: " + d.Message)
			continue
		}
		a.Remark(strings.TrimSpace(fmt.Sprintf("%s %s to %s %s", d.Status, d.ID.Short(), d.To, d.Code)))
	}
	var err error
	result.Answers, err = asking.Wait(ctx, timeout)
	if err != nil { // not the command's refusal: a retry would ask again
		a.Warn(refusal.From(err))
	}
	result.Resume = a.resumeCommand(cmd, result.Missing)
	if err := front.Show(a.App, result, result.describe); err != nil {
		return err
	}
	if err := asking.MarkRead(ctx, result.Answers); err != nil {
		a.Warn(refusal.From(err))
	}
	if result.Error == nil && len(result.Missing) > 0 {
		return front.ErrNothing
	}
	return result.Err()
}

// resumeCommand repeats the flags that say which office it is, and how long to wait.
func (a *app) resumeCommand(cmd *cobra.Command, missing []client.Missing) string {
	if len(missing) == 0 {
		return ""
	}
	ids := make([]string, len(missing))
	for i, m := range missing {
		ids[i] = m.ID.Short()
	}
	command := "saipost ask --as " + a.Seat + " --resume " + strings.Join(ids, ",")
	return command + front.SameOffice(cmd) + front.Repeated(cmd, "timeout")
}

func (r asked) describe(p *front.Page) {
	for _, answer := range r.Answers.Answers {
		p.Linef("Answer %s from %s:", answer.ID.Short(), sender(answer.Item))
		p.Enclosures(answer.Enclosures)
		p.Block(answer.Payload)
		if len(answer.Files) > 0 {
			p.Linef("To save its files: saipost open%s --as %s %s --save FOLDER", r.sameOffice, answer.To, answer.ID.Short())
		}
	}
	for _, m := range r.Missing {
		switch {
		case m.Error != nil:
			p.Linef("The answer from %s cannot be opened: %s", m.To, m.Error)
		case m.State == postoffice.Unread:
			p.Linef("No answer from %s, who has not opened the question.", m.To)
		case m.State == postoffice.Expired:
			p.Linef("No answer from %s, and the question has expired.", m.To)
		default:
			p.Linef("No answer from %s.", m.To)
		}
	}
	if r.Resume != "" {
		p.Linef("To go on waiting: %s", r.Resume)
	}
}
