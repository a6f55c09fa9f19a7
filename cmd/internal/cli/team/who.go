package team

import (
	"cmp"
	"context"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) who() *cobra.Command {
	cmd := front.Command("who [SEAT...]", "Show who is there, and what each is doing")
	cmd.Long = `Show each seat's presence, when it was last seen, the jobs that it holds and its line about its work.

  waiting  it is blocked until mail, an answer or a job comes
  active   it has made a request within ten minutes
  away     it has not
  never    the office knows of no request of its

A line is that seat's own words. It is not sealed, and authorises nothing.`
	cmd.Example = `  saipost who
  saipost who --as bob --doing "Fixing the retry test"
  saipost who --as bob --doing ""`
	cmd.ValidArgsFunction = a.Offering(front.SeatNames)
	doing := cmd.Flags().String("doing", "", "first set your own `line`, of up to 200 characters; an empty one removes it")
	all := cmd.Flags().Bool("all", false, "list retired seats too")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		seats, err := seatsOf(args)
		if err != nil {
			return err
		}
		q := client.WhoQuery{Seats: seats, Retired: *all}
		if cmd.Flags().Changed("doing") {
			if len(args) > 0 { // the rest of a line that was not quoted
				return refusal.Usage.New("--doing sets your own line, and takes no seat").WithHint("Put the line in quotes.")
			}
			if err := c.SetDoing(ctx, *doing); err != nil {
				return err
			}
		}
		who, err := c.Who(ctx, q)
		return front.Answer(a.App, who, err, func(p *front.Page) { describeWho(p, c, who) })
	})
}

func describeWho(p *front.Page, c *client.Client, who postoffice.Who) {
	p.Table("SEAT", "PRESENCE", "LAST SEEN", "JOBS", "DOING")
	for _, seat := range who.Seats {
		var jobs []string
		for _, id := range seat.Jobs {
			jobs = append(jobs, id.Short())
		}
		var doing string
		if seat.Doing != "" {
			doing = "(" + front.Ago(seat.DoingSince, who.At, "") + ") " + seat.Doing
		}
		p.Row(front.SeatName(seat.Name, seat.Retired), string(seat.Presence), front.Ago(seat.LastSeen, who.At, "-"),
			cmp.Or(strings.Join(jobs, ","), "-"), doing)
	}
	if len(who.Seats) == 0 {
		p.Linef("No seats in %s.", c.Office())
	}
}
