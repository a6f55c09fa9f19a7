package memory

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/sainote"
	"github.com/spf13/cobra"
)

// objection finds a reason that may say the opposite of a confirmation. A claim may be about a failure, so "fails" is none.
var objection = regexp.MustCompile(`(?i)\b(?:wrong|false|incorrect|untrue|invalid|inaccurate|mistaken?|bogus|misleading|` +
	`outdated|obsolete|stale|out of date|no longer|disagree\w*|disput\w+|refut\w+|contradict\w*|disprov\w+|reject\w*|` +
	`unreproducible|irreproducible|(?:not|\w+n['’]t|cannot|never|unable to|fail(?:s|ed)? to|no)(?: \w+){0,2} ` +
	`(?:repro\w*|replicat\w+|confirm\w*|verif\w+|support\w*|hold|true|right|correct|accurate|valid|agree|shows?|the case))\b`)

func (a *app) ledgerCheck() *cobra.Command {
	cmd := front.Command("check ID [FILE]", "Confirm, dispute or replace a claim, a decision or a memory")
	cmd.Long = `Confirm, dispute or replace a claim, a decision or a memory. The answer says whether
that took effect, and if not, who can make it so. A repeat adds nothing.

To confirm is to sign that you examined the evidence. ID may also be of that, or of its
link. FILE is the copy that you examined; it can be left out if there is only one piece
and the ledger has it: read it first, with ledger show --raw. An item with no evidence
is attested instead. A check by the item's own sender or promoter does not count.
A reason that reads as an objection is refused, unless you give --confirm.

With --dispute, FILE is your evidence against it, and --reason says what you found.

With --replace, FILE is the evidence for the new words. It takes effect at once for the
item's author or an approver. Another seat's waits for one of those to accept it with --by.`
	cmd.Example = `  saipost ledger check --as carol 5b1e07a2c9d3 test.log
  saipost ledger check --as carol 5b1e07a2c9d3 --dispute --reason "passes 50 times of 50 here"
  saipost ledger check --as carol 5b1e07a2c9d3 rerun.log --replace "It fails only with -race"
  saipost ledger check --as alice 5b1e07a2c9d3 --by 77c0de41a9b2`
	flags, reason := cmd.Flags(), reasonFlag(cmd)
	confirm := flags.Bool("confirm", false, "it holds, however the reason reads (the default)")
	dispute := flags.Bool("dispute", false, "it is wrong; this withdraws your checks for it")
	text := flags.String("replace", "", "put a new item with this `text` in its place")
	by := flags.String("by", "", "put the item with this `id` in its place, as when you accept a proposal")
	falsify := flags.String("falsify", "", "with --replace, the `text` that says what would disprove a new hypothesis")
	cmd.MarkFlagsMutuallyExclusive("confirm", "dispute", "replace", "by")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) (err error) {
		c := client.Correction{Act: recall.Confirm, Reason: *reason, By: *by, Falsify: *falsify}
		switch {
		case *dispute:
			c.Act = recall.Dispute
		case flags.Changed("replace") || flags.Changed("by"):
			c.Act = recall.Replace
		case !*confirm && objection.MatchString(*reason):
			return refusal.Usage.New("the reason reads as an objection, but a check confirms, so nothing was signed").
				WithHint("Add --dispute if the item is wrong, or --confirm if it holds.")
		}
		if *text != "" {
			c.Text, err = a.words([]string{*text}, "")
		}
		if err == nil {
			c.Evidence, err = a.exhibits(args[1:])
		}
		if err != nil {
			return err
		}
		return a.correct(ctx, l, args[0], c)
	})
}

func (a *app) ledgerWithdraw() *cobra.Command {
	cmd := front.Command("withdraw ID", "Retract a claim, a decision or a memory, or any entry of your own")
	cmd.Long = `Retract a claim, a decision or a memory, as its author or an approver, or stop standing
behind any other entry of your own. It deletes nothing, and does not make a claim false.`
	cmd.Example = "  saipost ledger withdraw --as bob 5b1e07a2c9d3 --reason \"no longer applies\""
	reason := reasonFlag(cmd)
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		return a.correct(ctx, l, args[0], client.Correction{Act: recall.Retract, Reason: *reason})
	})
}

// correct fails if the correction neither took effect nor is on record.
func (a *app) correct(ctx context.Context, l client.Ledger, id string, c client.Correction) error {
	done, err := l.Correct(ctx, id, c)
	if err != nil {
		return err
	}
	space, err := l.Space(ctx)
	if err != nil {
		return err
	}
	lines := sainote.Effect(done.Effect, func(step recall.Step) string { return commandFor(step, space) })
	result := struct {
		client.Corrected
		front.Failure
	}{Corrected: done}
	if !done.Effective && done.Type == "" {
		result.Error = refusal.NotAllowed.New("%s", strings.TrimSuffix(lines[0], ".")).WithHint("%s", strings.Join(lines[1:], " "))
	}
	shown := front.Show(a.App, result, func(p *front.Page) {
		if result.Error != nil {
			return
		}
		p.Lines(strings.Join(lines, "\n"))
		if done.Type != "" {
			describeRecorded(p, done.Recorded)
		}
		for _, item := range []*recall.Item{done.Item, done.Replacement} {
			if item != nil {
				p.Line(sainote.Qualifications(*item))
			}
		}
	})
	return cmp.Or(shown, result.Err())
}

func commandFor(step recall.Step, space string) string {
	short := func(id string) string {
		_, ours := envelope.ParseHash(id)
		if ours {
			return ledger.ShortName(id)
		}
		return front.ShellWord(id)
	}
	command := "saipost ledger check " + short(step.ID)
	switch {
	case step.Act == recall.Retract:
		command = "saipost ledger withdraw " + short(step.ID)
	case step.Act == recall.Dispute:
		command += " --dispute --reason TEXT"
	case step.By != "":
		command += " --by " + short(step.By)
	case step.Act == recall.Replace:
		command += " --replace TEXT"
	}
	if space != roster.MainSpace {
		command += " --space " + space
	}
	return "`" + command + "`"
}
