package team

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// leaseSpan reads the length of a lease. Zero would silently ask for the default.
func leaseSpan(typed string) (time.Duration, error) {
	span, err := when.Span(typed)
	if err == nil && span == 0 {
		err = refusal.BadLease.New("a lease of no time would be over at once")
	}
	return span, err
}

func (a *app) jobTake() *cobra.Command {
	cmd := front.Command("take", "Take the next job; status 3 if there is none")
	cmd.Long = `Take the next job that is for you or your lists: urgent ones first, and then the oldest.
Nobody else gets it while your lease lasts. End it with job done or job fail, and run
job renew if you need longer. A lease that runs out frees the job for another worker.`
	cmd.Example = "  saipost job take --as w1\n  saipost job take --as w1 --lease 1h --timeout 10m --json"
	var lease, timeout time.Duration
	front.Flag(a.App, cmd, &lease, "lease", "keep the job for this `span` (default: 15m)", leaseSpan)
	front.Flag(a.App, cmd, &timeout, "timeout", "wait this `span` for a job, such as 10m (default: do not wait)", when.Span)
	saver := front.SaveFlag(a.App, cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		taken, err := c.TakeJob(ctx, lease, timeout)
		if err != nil {
			return err
		}
		if taken == nil {
			a.remarkAwaited(ctx, c)
			shown := front.Show(a.App, struct{}{}, func(p *front.Page) { p.Linef("No job is open for %s.", a.Seat) })
			return cmp.Or(shown, front.ErrNothing)
		}
		return a.showTaken(ctx, cmd, c, taken, saver)
	})
}

// showTaken prints a job even if its files cannot be saved, as its worker has the lease all the same.
func (a *app) showTaken(
	ctx context.Context, cmd *cobra.Command, c *client.Client, taken *client.TakenJob, saver *front.Saver,
) error {
	if taken.KeyRevoked {
		a.Remark("the key that signed this has been revoked, so it may not be from " + taken.From)
	}
	result := struct {
		*client.TakenJob
		front.Failure
	}{taken, front.Failed(saver.Save(ctx, c, taken.Enclosures))}
	shown := front.Show(a.App, result, func(p *front.Page) {
		describe(p, cmd, taken.Job)
		p.Enclosures(taken.Enclosures)
		p.Block(taken.Payload)
		if len(taken.Files) > 0 && (!saver.Asked() || result.Err() != nil) {
			const save = "To save its files: saipost job show%s --as %s %s --save FOLDER"
			p.Linef(save, front.SameOffice(cmd), taken.Worker, taken.ID.Short())
		}
		if !taken.State.Ended() {
			const next = "When it is done: saipost job done%s --as %s %s --lease %d RESULT"
			p.Linef(next, front.SameOffice(cmd), taken.Worker, taken.ID.Short(), taken.Lease)
		}
	})
	return cmp.Or(shown, result.Err())
}

// underLease gives cmd work on the job that it names, with the text that follows, which may be nil.
func (a *app) underLease(cmd *cobra.Command, work func(context.Context, *client.Client, client.Lease, []byte) error) *cobra.Command {
	cmd.Args = cobra.MinimumNArgs(1)
	typed := cmd.Flags().String("lease", "", "the `number` of the lease, as job take printed it")
	file := cmd.Flags().String("file", "", fileUsage)
	_ = cmd.MarkFlagRequired("lease") // declared above
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		number, err := strconv.ParseInt(strings.TrimSpace(*typed), 10, 64)
		if err != nil {
			return refusal.Usage.New("--lease is the number of a lease here, and %s is none", refusal.Quote(*typed)).
				WithHint("Give the number that `saipost job take` printed. For more time, `job renew` takes --for 30m.")
		}
		var text []byte
		if len(args) > 1 || *file != "" {
			if text, err = a.TextOrFile(args[1:], *file, envelope.MaxPayload); err != nil {
				return err
			}
		}
		return work(ctx, c, client.Lease{Job: args[0], Number: number}, text)
	})
}

func (a *app) jobRenew() *cobra.Command {
	cmd := front.Command("renew JOB --lease NUMBER [TEXT]", "Keep a job for longer")
	cmd.Long = "Keep a job for longer. With a text, also tell its author how it is going, as mail."
	cmd.Example = "  saipost job renew --as w1 3f2a91c07be4 --lease 1 --for 30m"
	var span time.Duration
	front.Flag(a.App, cmd, &span, "for", "keep it for this `span` from now (default: as long as last time)", leaseSpan)
	return a.underLease(cmd, func(ctx context.Context, c *client.Client, lease client.Lease, text []byte) error {
		job, err := c.RenewJob(ctx, lease, span)
		if err == nil && len(text) > 0 {
			err = c.ReportProgress(ctx, job, text)
		}
		return front.Answer(a.App, job, err, func(p *front.Page) {
			p.Linef("Job %s is yours until %s.", job.ID.Short(), when.Stamp(job.LeaseUntil))
		})
	})
}

func (a *app) jobDone() *cobra.Command {
	cmd := front.Command("done JOB --lease NUMBER [TEXT]", "Finish a job, and send its result to its author")
	cmd.Long = "Finish a job, and send its result to its author. The jobs that waited for it open.\nIt is safe to repeat."
	cmd.Example = `  saipost job done --as w1 3f2a91c07be4 --lease 1 "Fixed on the branch retry"`
	return a.finishes(cmd, client.Result{})
}

func (a *app) jobFail() *cobra.Command {
	cmd := front.Command("fail JOB --lease NUMBER [TEXT]", "Give a job up for good, and tell its author why")
	cmd.Long = "Give a job up for good, and tell its author why. The jobs that come after it stay blocked.\nIt is safe to repeat."
	cmd.Example = `  saipost job fail --as w1 3f2a91c07be4 --lease 1 "The test needs a database"`
	return a.finishes(cmd, client.Result{Failed: true})
}

func (a *app) finishes(cmd *cobra.Command, result client.Result) *cobra.Command {
	attachments := front.AttachFlag(cmd)
	return a.underLease(cmd, func(ctx context.Context, c *client.Client, lease client.Lease, text []byte) (err error) {
		result.Text = text
		if result.Attachments, err = attachments(); err != nil {
			return err
		}
		job, err := c.FinishJob(ctx, lease, result)
		return front.Answer(a.App, job, err, func(p *front.Page) {
			if job.Result == (envelope.Hash{}) {
				p.Linef("Job %s is %s. The result was not sent, as no mail can reach %s.", job.ID.Short(), job.State, job.From)
				return
			}
			p.Linef("Job %s is %s, and %s has the result.", job.ID.Short(), job.State, job.From)
		})
	})
}
