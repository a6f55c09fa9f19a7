package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

const spaceUsage = "the `space` of the project whose lists are meant"

func (a *app) listAdd() *cobra.Command {
	cmd := front.Command("add NAME [SEAT...]", "Add seats to a list, and make the list if it is new")
	cmd.Long = `Add seats to a list, and make the list if it is new. Mail to @NAME then goes to every
member, and a job to one of them. A seat that joins can also take the jobs that are waiting.

A list belongs to the project. The operator, the seat that made it and its members may add seats.`
	cmd.Example = "  saipost list add reviewers bob carol"
	return a.changesList(cmd, func(seats []string) postoffice.ListChange { return postoffice.ListChange{Add: seats} })
}

func (a *app) listRemove() *cobra.Command {
	cmd := front.Command("remove NAME SEAT...", "Take seats off a list")
	cmd.Long = `Take seats off a list. They take no more of its jobs, and cannot open later ones.
They may finish those that they have. The operator and the seat that made the list
may remove anyone, and a member itself.`
	cmd.Example = "  saipost list remove reviewers carol"
	return a.changesList(cmd, func(seats []string) postoffice.ListChange { return postoffice.ListChange{Remove: seats} })
}

func (a *app) listDelete() *cobra.Command {
	cmd := front.Command("delete NAME", "Delete a list whose jobs have all ended")
	cmd.Example = "  saipost list delete reviewers"
	return a.changesList(cmd, func([]string) postoffice.ListChange { return postoffice.ListChange{Delete: true} })
}

func (a *app) changesList(cmd *cobra.Command, change func(seats []string) postoffice.ListChange) *cobra.Command {
	space := a.SpaceFlag(cmd, spaceUsage)
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seats, err := seatsOf(args[1:])
		if err != nil {
			return err
		}
		asked := change(seats)
		list, err := c.Team(*space).ChangeList(ctx, args[0], asked)
		if err == nil && len(asked.Add) > 0 {
			a.remarkAwaited(ctx, c)
		}
		return front.Answer(a.App, list, err, func(p *front.Page) {
			if asked.Delete {
				p.Linef("Deleted @%s.", list.Name)
				return
			}
			p.Linef("@%s has %s.", list.Name, cmp.Or(members(list), "no members"))
		})
	})
}

// seatsOf reads names with commas or spaces between. It refuses an unset variable, which would pass for no seat.
func seatsOf(args []string) ([]string, error) {
	if slices.ContainsFunc(args, isBlank) {
		return nil, refusal.Usage.New("a seat's name is empty").WithHint("Check the variable that gave it.")
	}
	return front.Names(args), nil
}

func isBlank(typed string) bool { return strings.TrimSpace(typed) == "" }

// remarkAwaited says who cannot take waiting jobs yet, and what ends that.
func (a *app) remarkAwaited(ctx context.Context, c *client.Client) {
	awaited, _ := c.ShareJobKeys(ctx) // the command's own work is done, and the next take tries again
	for _, w := range awaited {
		const text = "%s cannot open the earlier jobs of @%s until their author, or an earlier member, next adds or takes a job"
		a.Remark(fmt.Sprintf(text, strings.Join(w.Seats, ", "), w.List))
	}
}

func members(list postoffice.List) string {
	names := slices.Clone(list.Members)
	for i, name := range names {
		if slices.Contains(list.Skipped, name) {
			names[i] += " (skipped)"
		}
	}
	return strings.Join(names, ", ")
}

func (a *app) listShow() *cobra.Command {
	cmd := front.Command("show [NAME]", "Show every list, or one")
	cmd.Long = "Show every list, or one. A member is skipped while it is retired, or has no key to seal to."
	cmd.Example = "  saipost list show\n  saipost list show reviewers"
	cmd.Aliases = []string{"list", "ls"}
	space := a.SpaceFlag(cmd, spaceUsage)
	table := func(p *front.Page, lists ...postoffice.List) {
		p.Table("LIST", "SPACE", "OWNER", "MEMBERS")
		for _, list := range lists {
			p.Row("@"+list.Name, list.Space, cmp.Or(list.Owner, "-"), cmp.Or(members(list), "-"))
		}
	}
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		if len(args) == 1 {
			list, err := c.Team(*space).List(ctx, args[0])
			return front.Answer(a.App, list, err, func(p *front.Page) { table(p, list) })
		}
		var result struct {
			Lists []postoffice.List `json:"lists"`
		}
		result.Lists, err = c.Team(*space).Lists(ctx)
		return front.Answer(a.App, result, err, func(p *front.Page) { table(p, result.Lists...) })
	})
}
