package memory

import (
	"context"
	"fmt"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/spf13/cobra"
)

type explanation struct {
	recall.Item
	Entries  []ledger.Item  `json:"entries"`
	Recorded ledger.Recalls `json:"recorded_recalls"`
}

func (a *app) memoryExplain() *cobra.Command {
	cmd := front.Command("explain ID", "Say why something is served or denied, and list its entries and recorded recalls")
	cmd.Example = "  saipost memory explain 5b1e07a2c9d3"
	limit := cmd.Flags().Int64("limit", 20, "the most recorded `recalls`, newest first")
	before := cmd.Flags().Int64("before", 0, "only the recorded recalls before this `position` in the log")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, args []string) (err error) {
		var x explanation
		x.Entries, err = l.History(ctx, args[0])
		if err == nil {
			x.Item, err = l.Item(ctx, args[0])
		}
		if err == nil {
			x.Recorded, err = l.RecordedRecalls(ctx, args[0], *before, *limit)
		}
		x.Text, x.Alternatives = "", nil
		return front.Answer(a.App, x, err, x.describe)
	})
}

func (x explanation) describe(p *front.Page) {
	describeItem(p, x.Item)
	does := "serves"
	if x.Denial != "" {
		does = "denies"
	}
	p.Linef("Recall %s it. Fresh as of %s, recalled %s on the record; reinforcement %g, conflict %g.",
		does, when.Stamp(x.Fresh), front.Count(x.Recalls, "time", "times"), x.Reinforcement, x.Conflict)
	entryTable(p, x.Entries)
	if len(x.Recorded.Items) == 0 {
		return
	}
	p.Line("")
	p.Table("#", "ENTRY", "AT", "RECALLED BY")
	for _, note := range x.Recorded.Items {
		p.Row(fmt.Sprint(note.Position), note.ID.Short(), when.Stamp(note.At), note.Seat)
	}
	if x.Recorded.Next > 0 {
		p.Linef("There are earlier recalls: add --before %d", x.Recorded.Next)
	}
}
