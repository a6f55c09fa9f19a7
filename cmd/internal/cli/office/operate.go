package office

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/cli/mail"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// failing warns of every problem but the last, which it returns as the command's refusal.
func (a *app) failing(problems []postoffice.Problem) (last front.Failure) {
	for i := range problems {
		if last.Error != nil && !a.JSON {
			a.Warn(last.Error)
		}
		last.Error = &problems[i].Error
	}
	return last
}

func (a *app) sweep() *cobra.Command {
	cmd := front.Command("sweep", "Expire the mail that is due")
	cmd.Long = `Expire the mail that is due, read or not: write its tombstone, then erase its body.

A new office also sweeps by itself, every hour; sweep_every in config.toml sets that.
For cron, this command is silent on success off a terminal, and it is safe beside
the daemon or another sweep. With --as it sweeps only that seat's inbox.

If the clock is over 8 days past the last delivery or sweep, it may have leapt. The
sweep is then refused as CLOCK_LEAPT, until the clock is set or said to be right.`
	cmd.Example = "  saipost sweep\n  saipost sweep --dry-run --at 2027-03-01\n  saipost sweep --dry-run --at +7d"
	var sweep postoffice.Sweep
	cmd.Flags().BoolVar(&sweep.DryRun, "dry-run", false, "say what would expire, and change nothing")
	front.Flag(a.App, cmd, &sweep.At, "at", "with --dry-run: as of this `time`, or span from now", front.Future)
	cmd.Flags().BoolVar(&sweep.ClockIsRight, "clock-is-right", false, "as the operator, confirm a time that was refused as CLOCK_LEAPT")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "report also when output is not a terminal")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		report, err := c.Sweep(ctx, sweep)
		if err != nil {
			return err
		}
		failed := a.failing(report.Problems)
		if !a.JSON && !sweep.DryRun && !*verbose && a.Columns() == 0 {
			return failed.Err()
		}
		return cmp.Or(front.Show(a.App, struct {
			postoffice.SweepReport
			front.Failure
		}{report, failed}, func(p *front.Page) { describeSweep(p, report) }), failed.Err())
	})
}

func describeSweep(p *front.Page, report postoffice.SweepReport) {
	mail.ItemTable(p, report.Items)
	if unlisted := report.Expired - int64(len(report.Items)); unlisted > 0 {
		p.Linef("and %d more", unlisted)
	}
	expired := fmt.Sprintf("%s (%d never opened)", front.Count(report.Expired, "message", "messages"), report.ExpiredUnread)
	if report.DryRun {
		p.Linef("A sweep at %s would expire %s and retain %d. Nothing was changed.", when.Stamp(report.At), expired, report.Retained)
	} else {
		p.Linef("Expired %s and retained %d.", expired, report.Retained)
	}
}

func (a *app) check() *cobra.Command {
	cmd := front.Command("check", "Audit the whole office")
	cmd.Long = `Audit the whole office: the journal's checksums and chain, the signed list of
seats, every stored envelope, that expired mail is gone, the quarantine and the ledger.

It rebuilds derived/ if that disagrees with the journal, and changes nothing else.

With --repair it makes a damaged journal sound from all that is left of it, and puts the
old one and a copy of every damaged body in the folder damaged/. It discards nothing.
Later checks count that damage as known, and fail only for new.`
	cmd.Example = "  saipost check\n  saipost check --repair"
	rebuild := cmd.Flags().Bool("rebuild", false, "rebuild derived/ even if it is right")
	repair := cmd.Flags().Bool("repair", false, "set damage aside, and make damaged journals sound")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		start := time.Now().Truncate(time.Second)
		report, err := front.Working(ctx, a.App, "checking", func(ctx context.Context) (postoffice.CheckReport, error) {
			if *repair {
				if report, err := c.Repair(ctx); err != nil || !*rebuild {
					return report, err
				}
			}
			return c.Check(ctx, *rebuild)
		})
		if err != nil {
			return err
		}
		failed := a.failing(report.Problems)
		return cmp.Or(front.Show(a.App, struct {
			postoffice.CheckReport
			front.Failure
		}{report, failed}, func(p *front.Page) {
			if report.Rebuilt {
				p.Line("Rebuilt derived/ from the journal.")
			}
			if report.Unerased > 0 {
				p.Linef("The next sweep has bytes to erase in %s.", front.Count(report.Unerased, "bag", "bags"))
			}
			for _, known := range report.Known {
				if *repair && !known.SetAsideAt.Before(start) {
					p.Linef("Set aside: %s", known.Message)
				}
			}
			if len(report.Known) > 0 {
				p.Linef("Known damage: %s, listed in damaged/found.jsonl.", front.Count(len(report.Known), "finding", "findings"))
			}
			verdict := "ok"
			if !report.OK {
				verdict = front.Count(len(report.Problems), "problem", "problems")
			}
			p.Linef("%s: %s, %s, %s and %s verified.", verdict, front.Count(report.Commits, "commit", "commits"),
				front.Count(report.Messages, "message", "messages"), front.Count(report.Verified, "stored envelope", "stored envelopes"), front.Count(report.Ledger, "ledger entry", "ledger entries"))
		}), failed.Err())
	})
}

func (a *app) health() *cobra.Command {
	cmd := front.Command("health", "Say quickly whether the office could take mail now")
	cmd.Long = "Read the end of the journal and sync a block to its disk. It needs no key, and exits\nwith status 0 only if the office could take mail now, config.toml has no mistake,\nand no overdue mail waits behind CLOCK_LEAPT."
	cmd.Example = "  saipost health"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return a.showOK(c.Health(ctx), "ok")
	})
}

// showOK is the result of work that has nothing to report but that it went well.
func (a *app) showOK(err error, forPeople string) error {
	return front.Answer(a.App, struct {
		OK bool `json:"ok"`
	}{true}, err, func(p *front.Page) { p.Line(forPeople) })
}
