package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// failing warns of every problem but the last, which it returns as the command's refusal.
func (a *app) failing(problems []postoffice.Problem) (last failure) {
	for i := range problems {
		if last.Error != nil && !a.json {
			a.warn(last.Error)
		}
		last.Error = &problems[i].Error
	}
	return last
}

func (a *app) sweep() *cobra.Command {
	cmd := &cobra.Command{
		Use: "sweep", Short: "Expire the mail that is due", Args: cobra.NoArgs,
		Long: `Expire the mail that is due, read or not: write its tombstone, then erase its body.

It is made for cron: off a terminal it is silent on success, and it is safe beside
the daemon or another sweep. With --as it sweeps only that seat's inbox.`,
		Example: "  saipost sweep\n  saipost sweep --dry-run --at 2027-03-01\n  saipost sweep --dry-run --at +7d",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would expire, and change nothing")
	typedAt := cmd.Flags().String("at", "", "with --dry-run: as of this `time`, or span from now")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "report also when output is not a terminal")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		at, err := parseTime(*typedAt, when.Ahead)
		if err != nil {
			return err
		}
		report, err := c.Sweep(ctx, postoffice.Sweep{DryRun: *dryRun, At: at})
		if err != nil {
			return err
		}
		failed := a.failing(report.Problems)
		if !a.json && !*dryRun && !*verbose && a.columns() == 0 {
			return failed.err()
		}
		return cmp.Or(show(&a.printer, struct {
			postoffice.SweepReport
			failure
		}{report, failed}, func(p *page) { describeSweep(p, report) }), failed.err())
	})
}

func describeSweep(p *page, report postoffice.SweepReport) {
	if len(report.Items) > 0 {
		itemTable(p, report.Items)
	}
	if unlisted := report.Expired - int64(len(report.Items)); unlisted > 0 {
		p.linef("and %d more", unlisted)
	}
	expired := fmt.Sprintf("%s (%d never opened)", count(report.Expired, "message", "messages"), report.ExpiredUnread)
	if report.DryRun {
		p.linef("A sweep at %s would expire %s and retain %d. Nothing was changed.", when.Stamp(report.At), expired, report.Retained)
	} else {
		p.linef("Expired %s and retained %d.", expired, report.Retained)
	}
}

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Audit the whole office", Args: cobra.NoArgs,
		Long: `Audit the whole office: the journal's checksums and chain, the signed list of
seats, every stored envelope, that expired mail is gone, the quarantine and the ledger.

It rebuilds derived/ if that disagrees with the journal, and changes nothing else.`,
		Example: "  saipost check\n  saipost check --rebuild",
	}
	rebuild := cmd.Flags().Bool("rebuild", false, "rebuild derived/ even if it is right")
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		report, err := c.Check(ctx, *rebuild)
		if err != nil {
			return err
		}
		failed := a.failing(report.Problems)
		return cmp.Or(show(&a.printer, struct {
			postoffice.CheckReport
			failure
		}{report, failed}, func(p *page) {
			if report.Rebuilt {
				p.line("Rebuilt derived/ from the journal.")
			}
			if report.Unerased > 0 {
				p.linef("The next sweep has bytes to erase in %s.", count(report.Unerased, "bag", "bags"))
			}
			verdict := "ok"
			if !report.OK {
				verdict = count(len(report.Problems), "problem", "problems")
			}
			p.linef("%s: %s, %s, %s and %s verified.", verdict, count(report.Commits, "commit", "commits"),
				count(report.Messages, "message", "messages"), count(report.Verified, "stored envelope", "stored envelopes"), count(report.Ledger, "ledger entry", "ledger entries"))
		}), failed.err())
	})
}

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show each seat's backlog, last scan and mail overdue for a sweep", Args: cobra.NoArgs,
		Example: "  saipost status\n  saipost status --as bob --json",
	}
	return a.calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		status, err := c.Status(ctx)
		if err != nil {
			return err
		}
		return show(&a.printer, status, func(p *page) {
			daemon := "not running"
			if status.DaemonPID != 0 {
				daemon = fmt.Sprint("pid ", status.DaemonPID)
			}
			facts := [][]string{{"Office", c.Office()}, {"Daemon", daemon}, {"Last sweep", ago(status.LastSweep, status.At, "never")}}
			if held := status.Quarantine; held != nil {
				facts = append(facts, []string{"Quarantine", describeHeld(*held)})
			}
			p.table(facts)
			p.line("")
			if len(status.Seats) == 0 {
				noSeats(p, c)
				return
			}
			rows := [][]string{{"SEAT", "UNREAD", "OLDEST UNREAD", "LAST SCAN", "OVERDUE", "READ", "EXPIRED", "TTL"}}
			for _, s := range status.Seats {
				rows = append(rows, []string{
					s.Seat, fmt.Sprint(s.Unread), ago(s.OldestUnread, status.At, "-"), ago(s.LastScan, status.At, "never"),
					fmt.Sprint(s.Overdue), fmt.Sprint(s.Read), fmt.Sprint(s.Expired), when.Rough(time.Duration(s.TTLSeconds) * time.Second),
				})
			}
			p.table(rows)
		})
	})
}
