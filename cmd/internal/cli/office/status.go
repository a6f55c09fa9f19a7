package office

import (
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show each seat's backlog, last scan and mail overdue for a sweep", Args: cobra.NoArgs,
		Example: "  saipost status\n  saipost status --as bob --json",
	}
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		status, err := c.Status(ctx)
		if err != nil {
			return err
		}
		return front.Show(a.App, status, func(p *front.Page) {
			daemon := "not running"
			if status.DaemonPID != 0 {
				daemon = fmt.Sprint("pid ", status.DaemonPID)
			}
			facts := [][]string{{"Office", c.Office()}, {"Daemon", daemon}, {"Last sweep", front.Ago(status.LastSweep, status.At, "never")}}
			if held := status.Quarantine; held != nil {
				facts = append(facts, []string{"Quarantine", describeHeld(*held)})
			}
			p.Table(facts)
			p.Line("")
			if len(status.Seats) == 0 {
				noSeats(p, c)
				return
			}
			rows := [][]string{{"SEAT", "UNREAD", "OLDEST UNREAD", "LAST SCAN", "OVERDUE", "READ", "EXPIRED", "TTL"}}
			for _, s := range status.Seats {
				rows = append(rows, []string{
					s.Seat, fmt.Sprint(s.Unread), front.Ago(s.OldestUnread, status.At, "-"), front.Ago(s.LastScan, status.At, "never"),
					fmt.Sprint(s.Overdue), fmt.Sprint(s.Read), fmt.Sprint(s.Expired), when.Rough(time.Duration(s.TTLSeconds) * time.Second),
				})
			}
			p.Table(rows)
			for _, s := range status.Seats {
				if s.Audits > 0 {
					p.Linef("The mail of %s has had %s: saipost audit --as %[1]s", s.Seat, front.Count(s.Audits, "audit", "audits"))
				}
			}
		})
	})
}
