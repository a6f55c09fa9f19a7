package office

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/diagnose"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) status() *cobra.Command {
	cmd := front.Command("status", "Show each seat's backlog, and diagnose the set-up")
	cmd.Long = `Show each seat's backlog, presence, last scan and mail overdue for a sweep, and what waits for it
in the ledger: changes to approve, conflicts and disputes. Then diagnose the set-up:
permissions, keys, the daemon, sweeping, loops, damage, and the hooks in this folder.
A warning does not change the exit status.`
	cmd.Example = "  saipost status\n  saipost status --as bob --json"
	all := cmd.Flags().Bool("all", false, "list retired seats too")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		var result struct {
			*postoffice.Status
			Matters   *waiting           `json:"matters,omitempty"`
			Diagnosis []diagnose.Finding `json:"diagnosis"`
			front.Failure
		}
		status, err := c.Status(ctx)
		result.Status = &status
		if errors.Is(err, refusal.NoOffice) {
			return err
		} else if err != nil { // what can be seen without the office may say why
			result.Status, result.Error = nil, refusal.From(err)
		}
		if err == nil {
			result.Matters = readWaiting(ctx, c)
		}
		result.Diagnosis = diagnose.Setup(ctx, c, result.Status)
		if err == nil {
			result.Diagnosis = append(result.Diagnosis, diagnose.Embeddings(ctx, c)...)
		}
		enrolled := len(status.Seats)
		if !*all && a.Seat == "" {
			status.Seats = slices.DeleteFunc(status.Seats, func(s postoffice.SeatStatus) bool { return s.Retired })
		}
		for i, finding := range result.Diagnosis {
			result.Diagnosis[i].Hint = a.Hint(finding.Hint)
		}
		if result.Error != nil {
			result.Error = result.Error.WithHint("%s", a.Hint(result.Error.Hint))
		}
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) {
			if err == nil {
				describeStatus(p, c, status, enrolled-len(status.Seats))
				result.Matters.describe(p, a.Seat, status.At)
				p.Line("")
			}
			for _, f := range result.Diagnosis {
				p.Linef("%-8s %s: %s", map[bool]string{true: "ok", false: "WARNING"}[f.OK], f.Check, f.Message)
				if f.Hint != "" {
					p.Linef("%-8s %s", "", f.Hint)
				}
			}
		}), err)
	})
}

func describeStatus(p *front.Page, c *client.Client, status postoffice.Status, leftOut int) {
	daemon := "not running"
	if status.DaemonPID != 0 {
		daemon = fmt.Sprint("pid ", status.DaemonPID)
	}
	p.Row("Office", c.Office())
	if status.Database != "" {
		p.Row("Database", status.Database+", in PostgreSQL")
	}
	p.Row("Daemon", daemon)
	p.Row("Last sweep", front.Ago(status.LastSweep, status.At, "never"))
	if held := status.Quarantine; held != nil {
		p.Row("Quarantine", describeHeld(*held))
	}
	p.Line("")
	if len(status.Seats)+leftOut == 0 {
		noSeats(p, c)
	}
	p.Table("SEAT", "UNREAD", "OLDEST UNREAD", "LAST SCAN", "OVERDUE", "READ", "EXPIRED", "TTL", "PRESENCE")
	for _, s := range status.Seats {
		p.Row(
			front.SeatName(s.Seat, s.Retired), fmt.Sprint(s.Unread),
			front.Ago(s.OldestUnread, status.At, "-"), front.Ago(s.LastScan, status.At, "never"),
			fmt.Sprint(s.Overdue), fmt.Sprint(s.Read), fmt.Sprint(s.Expired), when.Rough(time.Duration(s.TTLSeconds)*time.Second),
			string(s.Presence),
		)
	}
	if leftOut > 0 {
		p.Linef("%s left out: saipost status --all", front.Count(leftOut, "retired seat is", "retired seats are"))
	}
	for _, s := range status.Seats {
		if s.Urgent > 0 {
			p.Linef("%s has %s unread.", s.Seat, front.Count(s.Urgent, "urgent message", "urgent messages"))
		}
		if s.Audits > 0 {
			p.Linef("The mail of %s has had %s: saipost audit --as %[1]s", s.Seat, front.Count(s.Audits, "audit", "audits"))
		}
	}
}
