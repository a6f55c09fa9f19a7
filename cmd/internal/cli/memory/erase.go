package memory

import (
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/spf13/cobra"
)

func (a *app) ledgerErase() *cobra.Command {
	cmd := front.Command("erase ID", "Remove content for good, and leave the log verifying")
	cmd.Long = `Remove for good the text of a claim, a decision, a memory or a revision, the bytes of
evidence, or an entry's reason. The log still verifies. The mail that it was promoted from
expires, forks lose their copies, and the text cannot be entered again.

If other entries of the space hold the text, it names them and erases nothing.
The text of a revision is the lines that it brought, or that the next one dropped, and that
the current one lacks: so write a revision without them first.

A seat may erase what only it entered, and an approver anything.`
	cmd.Example = `  saipost ledger erase --as lead 5b1e07a2c9d3 --reason "held a customer's address"
  saipost ledger erase --as lead 5b1e07a2c9d3 --only "12 Harbour Lane" --copies`
	var how client.Erasure
	reason, flags := reasonFlag(cmd), cmd.Flags()
	flags.BoolVar(&how.Copies, "copies", false, "also erase the other entries that hold the text")
	flags.StringVar(&how.Only, "only", "", "look for and bar only these `words` of the text")
	flags.BoolVar(&how.KeepCopies, "keep-copies", false, "erase this entry alone, and neither look for its text nor bar it")
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		if flags.Changed("only") && strings.TrimSpace(how.Only) == "" {
			return refusal.Usage.New("--only is empty")
		}
		how.Reason = *reason
		erased, err := l.EraseWith(ctx, args[0], how)
		if err != nil {
			return err
		}
		revision := false
		if !a.JSON && erased.Added && how.Only == "" {
			subject, _ := l.Show(ctx, args[0]) // the erasure stands without the note
			revision = len(subject.Entries) > 0 && subject.Entries[0].Type == string(promotion.Document)
		}
		return front.Show(a.App, erased, func(p *front.Page) { describeErasure(p, erased, revision) })
	})
}

func describeErasure(p *front.Page, erased client.Erased, revision bool) {
	if !erased.Added {
		p.Linef("Nothing was added: entry %s has nothing left to erase.", erased.Entry.Short())
		return
	}
	p.Linef("Recorded the erasure, as entry %s in the space %s.", erased.Entry.Short(), erased.Subject.Space)
	for _, id := range erased.Copies {
		p.Linef("Also erased %s, which held the text.", id.Short())
	}
	if revision {
		p.Line("Lines that it only passed on, and those of the current revision, stay. Rendered files are not changed.")
	}
}
