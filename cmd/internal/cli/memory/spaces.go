package memory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice/client"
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

func (a *app) spaceFork() *cobra.Command {
	cmd := front.Command("fork SPACE SCRATCH", "Copy a space's decisions into a new one, to try moves in")
	cmd.Long = `Copy a space's decisions into a new one, with the same ids, epochs and members, to try moves in.
Nothing done there comes back. The copies are marked as claimed, and are erased with their originals.`
	cmd.Example = "  saipost space fork main trial\n  saipost decision reject --as lead --space trial 5b1e07a2c9d3"
	allow := cmd.Flags().String("allow-secret", "", "let in again what looks like a credential, and record this `reason` why it is none")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		l := c.Ledger(args[0])
		l.AllowSecret = *allow
		added, err := l.Fork(ctx, args[1])
		return front.Answer(a.App, imported{added}, err, func(p *front.Page) {
			p.Linef("Copied %s. Use them with --space %s.", front.Count(added, "decision event", "decision events"), args[1])
		})
	})
}
