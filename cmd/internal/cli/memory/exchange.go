package memory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/spf13/cobra"
)

const provenanceSchema = "saipost-provenance 1"

func (a *app) memoryImport() *cobra.Command {
	cmd := front.Command("import FILE", "Import memories, which recall denies until they are released")
	cmd.Long = `As the operator or an approver, import what memory export wrote, or JSON lines such as
{"id":"m-1","text":"...","class":"semantic"}, whole or not at all. A repeat adds nothing.
Only their words come along, and recall denies them until they are released.`
	cmd.Example = "  saipost memory import memories.json\n  saipost memory release --as lead --imported"
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		data, err := a.readHistory(args[0])
		var memories []recall.Foreign
		if err == nil {
			memories, err = recall.ReadForeign(data)
		}
		var added int
		if err == nil {
			added, err = front.Working(ctx, a.App, "importing "+front.Count(len(memories), "memory", "memories"), func(ctx context.Context) (int, error) {
				return l.ImportMemories(ctx, memories)
			})
		}
		return front.Answer(a.App, imported{added}, err, func(p *front.Page) {
			p.Linef("Imported %d of %s. Recall denies them until `saipost memory release`.", added, front.Count(len(memories), "memory", "memories"))
		})
	})
}

// provenance returns the entries from one position to another, of the space or of one item, without their texts.
func provenance(ctx context.Context, l client.Ledger, id string, from, to int64) (entries []ledger.Item, err error) {
	if id != "" {
		entries, err = l.History(ctx, id)
	}
	for page := (ledger.Listing[ledger.Item]{Next: from, More: id == ""}); page.More && page.Next <= to && err == nil; {
		page, err = l.Log(ctx, page.Next, 1000)
		for _, item := range page.Items {
			item.Text = ""
			entries = append(entries, item)
		}
	}
	return slices.DeleteFunc(append([]ledger.Item{}, entries...), func(e ledger.Item) bool { return e.Position < from || e.Position > to }), err
}

func (a *app) memoryExport() *cobra.Command {
	cmd := front.Command("export", "Print as JSON all that recall would serve now, or a slice of provenance")
	cmd.Example = "  saipost memory export > memories.json\n  saipost memory export --provenance --id 5b1e07a2c9d3"
	flags := cmd.Flags()
	wanted := flags.Bool("provenance", false, "print entries instead, denied ones too, without their texts; the other flags imply it")
	id, from, to := flags.String("id", "", "only the entries that bear on this `id`"), flags.Int64("from", 0, "only from this `position` in the log"), flags.Int64("to", 0, "only up to this `position`")
	return a.reads(cmd, func(ctx context.Context, l client.Ledger, _ []string) error {
		if !*wanted && !slices.ContainsFunc([]string{"id", "from", "to"}, flags.Changed) {
			snapshot, err := l.Snapshot(ctx)
			if err != nil {
				return err
			}
			a.JSON = true
			return front.Show(a.App, snapshot, nil)
		}
		entries, err := provenance(ctx, l, *id, *from, *cmp.Or(given(cmd, "to", to), new(int64(math.MaxInt64))))
		if err != nil {
			return err
		}
		a.JSON = true
		return front.Show(a.App, struct {
			Schema  string        `json:"schema"`
			Entries []ledger.Item `json:"entries"`
		}{provenanceSchema, entries}, nil)
	})
}
