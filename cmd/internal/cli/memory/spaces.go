package memory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/spf13/cobra"
)

func (a *app) spaceGroup() *cobra.Command {
	changes := func(cmd *cobra.Command, change func(space string) roster.Placing) *cobra.Command {
		return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
			for _, name := range front.Names(args[1:]) { // so that a typo changes nothing
				if _, err := c.Seat(ctx, name); err != nil {
					return err
				}
			}
			for _, name := range front.Names(args[1:]) {
				if _, err := c.Place(ctx, name, change(args[0])); err != nil {
					return err
				}
			}
			return a.showSpaces(ctx, c, nil)
		})
	}
	return front.Group("space", "Keep separate ledgers for separate teams",
		a.Calls(&cobra.Command{Use: "list", Short: "List the spaces that have members", Example: "  saipost space list"}, a.showSpaces),
		changes(&cobra.Command{Use: "admit SPACE SEAT...", Short: "Let seats read and write a space, which this makes", Example: "  saipost space admit research alice bob"},
			func(space string) roster.Placing { return roster.Placing{Admit: space} }),
		changes(&cobra.Command{Use: "expel SPACE SEAT...", Short: "Take seats out of a space; their entries stay", Example: "  saipost space expel research bob"},
			func(space string) roster.Placing { return roster.Placing{Expel: space} }),
		changes(&cobra.Command{
			Use: "move SPACE SEAT...", Short: "Make a space the default of seats, in place of their project's; their entries stay",
			Example: "  saipost space move shop lead\n  saipost space move main lead",
		}, func(space string) roster.Placing { return roster.Placing{Project: space} }),
		a.spaceFork())
}

func (a *app) showSpaces(ctx context.Context, c *client.Client, _ []string) error {
	seats, err := c.Seats(ctx)
	if err != nil {
		return err
	}
	members := map[string][]string{roster.MainSpace: {}}
	for _, seat := range seats {
		for _, space := range append(seat.Spaces, roster.MainSpace) {
			members[space] = append(members[space], seat.Name)
		}
	}
	type space struct {
		Space   string   `json:"space"`
		Members []string `json:"members"`
	}
	var result struct {
		Spaces []space `json:"spaces"`
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		result.Spaces = append(result.Spaces, space{name, members[name]})
	}
	return front.Show(a.App, result, func(p *front.Page) {
		p.Table("SPACE", "MEMBERS")
		for _, s := range result.Spaces {
			p.Row(s.Space, strings.Join(s.Members, ", "))
		}
	})
}

func (a *app) importMagpie() *cobra.Command {
	cmd := front.Command("magpie FILE --key HEX", "Verify a Magpie history, and import it whole or not at all")
	cmd.Long = `Verify a Magpie history, and import it whole or not at all. Its entries are marked as
imported, and its ids can be used in its space. A space takes one history; importing it
again, or a longer version of it, adds only what is new.`
	cmd.Example = "  saipost import magpie history.jsonl --key \"$(cat history.pub)\" --space old\n  saipost ledger why claim-7 --space old --policy v4"
	keyText := cmd.Flags().String("key", "", "the history's public key, as 64 lower-case `hex` digits, from a source that you trust")
	closureFile := cmd.Flags().String("closure", "", "a `file` with the artifacts and bundles that policy v3 needs")
	dryRun := cmd.Flags().Bool("dry-run", false, "only verify; this needs no office")
	_ = cmd.MarkFlagRequired("key") // declared above
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, args []string) error {
		history, err := a.ReadFile(args[0], promotion.MaxSubmission)
		if len(history) > promotion.MaxSubmission {
			err = refusal.ContentOversize.New("the history is over %d MiB", promotion.MaxSubmission>>20).WithHint("Import its first lines instead: any start of a history is one.")
		}
		if err != nil {
			return err
		}
		var result struct {
			promotion.MagpieResult
			Added int `json:"added"`
			front.Failure
		}
		var events []promotion.MagpieEvent
		var closure promotion.Closure
		result.MagpieResult, events = promotion.VerifyMagpie(history, *keyText)
		if err = result.MagpieResult.Err(); err == nil && *closureFile != "" {
			closure, err = front.Reading(a.App, *closureFile, promotion.ReadClosure)
		}
		if misfits := misfits(closure); misfits > 0 {
			a.Remark(fmt.Sprintf("%s not the bytes that its key names, and will not count; import the right closure to replace it", front.Count(misfits, "item of the closure has", "items of the closure each have")))
		}
		if err == nil && !*dryRun {
			var key envelope.VerifyingKey
			_ = key.UnmarshalText([]byte(*keyText)) // the verifier took it
			result.Added, err = front.Working(ctx, a.App, "importing "+front.Count(len(events), "event", "events"), func(ctx context.Context) (int, error) {
				return l.Import(ctx, key, events, closure)
			})
		}
		result.Failure = front.Failed(err)
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) {
			if result.Verdict != promotion.MagpieAccept {
				p.Line("REJECT: nothing was imported.")
				return
			}
			p.Linef("ACCEPT: %s, ending in %s.", front.Count(len(events), "event", "events"), *result.Tip)
			if result.Error != nil {
				p.Line("But nothing was imported.")
			} else if !*dryRun {
				p.Linef("Imported %s.", front.Count(result.Added, "new entry", "new entries"))
			}
		}), result.Failure.Err())
	})
}

func misfits(closure promotion.Closure) (count int) {
	for _, artifact := range closure.Artifacts {
		if envelope.HashOf(artifact.Bytes) != artifact.Digest {
			count++
		}
	}
	for _, bundle := range closure.Bundles {
		if envelope.HashOf(bundle.Bytes).Hex() != bundle.Anchor.Root {
			count++
		}
	}
	return count
}
