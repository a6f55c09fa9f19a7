package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

const fileUsage = "read the text from this `file`"

func (a *app) jobAdd() *cobra.Command {
	cmd := front.Command("add --to @LIST|SEAT TEXT", "Queue a job for one member of a list, or for a seat")
	cmd.Args = cobra.ArbitraryArgs
	cmd.Long = `Queue a job for one member of a list, or for a seat. Its result comes back as mail.
The text is TEXT, a file, or with - standard input. It is sealed, and waits until a worker has finished it.`
	cmd.Example = `  saipost job add --as lead --to @workers "Make the retry test pass"
  saipost job add --as lead --to @workers --after 3f2a91c07be4 --key release-notes "Write the release notes"`
	var n client.NewJob
	cmd.Flags().StringVar(&n.To, "to", "", "the `seat`, or @ and the list, that it is for")
	after := cmd.Flags().StringArray("after", nil, "the `jobs` that must be done first, with commas between")
	cmd.Flags().StringVar(&n.Topic, "topic", "", "a `word` that lists of jobs show; it is not secret (default: general)")
	cmd.Flags().BoolVar(&n.Urgent, "urgent", false, "have it taken before jobs that are not")
	cmd.Flags().StringVar(&n.Key, "key", "", "any `text`, as an idempotency key: repeating the command adds no second job")
	file := cmd.Flags().String("file", "", fileUsage)
	attachments := front.AttachFlag(cmd)
	_ = cmd.MarkFlagRequired("to") // declared above
	a.CompleteSeats(cmd, "to")
	space := a.SpaceFlag(cmd, spaceUsage)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		if cmd.Flags().Changed("key") && n.Key == "" { // an unset variable would silently lose the promise
			return refusal.BadIdempotencyKey.New("--key is empty")
		}
		stray := front.StrayRecipients(ctx, cmd, c, *space, []string{n.To})
		if len(stray) > 0 {
			return front.RefuseStray(stray, "A job is for one seat or one @list, which `saipost list add NAME SEAT...` makes.")
		}
		if n.After, err = earlierJobs(*after, args); err != nil {
			return err
		}
		if n.Text, err = a.TextOrFile(args, *file, envelope.MaxPayload); err != nil {
			return err
		}
		if n.Attachments, err = attachments(); err != nil {
			return err
		}
		job, err := c.Team(*space).AddJob(ctx, n)
		return front.Answer(a.App, job, err, func(p *front.Page) {
			p.Linef("Job %s for %s is %s.", job.ID.Short(), job.To, strings.TrimSpace(string(job.State)+" "+compose.JobDetail(job)))
			if n.Topic != "" && n.Topic != job.Topic {
				p.Linef("It is on the topic %s.", job.Topic)
			}
		})
	})
}

// earlierJobs reads --after. It refuses what would silently let the job start too soon: an unset variable,
// and an id after a space, which would pass for the start of the text.
func earlierJobs(typed, text []string) ([]string, error) {
	if len(typed) > 0 && len(text) > 1 {
		if _, err := envelope.ParsePrefix(text[0]); err == nil {
			return nil, refusal.Usage.New("an id follows --after and a space, and would be sent as text").
				WithHint("Write --after JOB,JOB without spaces. If it starts your text, put all of that in quotes.")
		}
	}
	for _, value := range typed {
		if slices.ContainsFunc(strings.Split(value, ","), isBlank) {
			return nil, refusal.Usage.New("--after is empty, or has an empty id").
				WithHint("Give the id that `saipost job add` printed.")
		}
	}
	return front.Names(typed), nil
}

func (a *app) jobCancel() *cobra.Command {
	cmd := front.Command("cancel JOB", "End a job that you added, and tell its worker")
	cmd.Long = `End a job that you added, and tell its worker. The operator may cancel any job.
Jobs that come after it stay blocked until they are cancelled too.`
	cmd.Example = "  saipost job cancel --as lead 3f2a91c07be4"
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		job, err := c.CancelJob(ctx, args[0])
		return front.Answer(a.App, job, err, func(p *front.Page) { p.Linef("Job %s is %s.", job.ID.Short(), job.State) })
	})
}

func (a *app) jobShow() *cobra.Command {
	cmd := front.Command("show JOB", "Show a job's state, its worker and what it waits for, and to its author its text")
	cmd.Example = "  saipost job show --as lead 3f2a91c07be4\n  saipost job show --as w1 3f2a91c07be4 --save inputs"
	saver := front.SaveFlag(a.App, cmd)
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if saver.Asked() {
			taken, err := c.ReopenJob(ctx, args[0])
			if err != nil {
				return err
			}
			return a.showTaken(ctx, cmd, c, taken, saver)
		}
		job, err := c.Job(ctx, args[0])
		if err != nil {
			return err
		}
		return a.showJob(ctx, cmd, c, job)
	})
}

func describe(p *front.Page, cmd *cobra.Command, job postoffice.Job) {
	var after []string
	for _, id := range job.After {
		after = append(after, id.Short())
	}
	p.Field("Job", job.ID.Short())
	p.Field("State", strings.TrimSpace(string(job.State)+" "+compose.JobDetail(job)))
	p.Field("From", job.From)
	p.Field("For", job.To)
	p.Field("Topic", topicOf(job))
	p.Field("Added", when.Stamp(job.AddedAt))
	p.Field("After", strings.Join(after, ", "))
	if job.Lease > 0 {
		p.Field("Lease", strconv.FormatInt(job.Lease, 10))
	}
	if job.State.Ended() {
		p.Field("Ended", when.Stamp(job.EndedAt))
	}
	if job.Result != (envelope.Hash{}) {
		p.Field("Result", fmt.Sprintf("saipost open%s --as %s %s", front.SameOffice(cmd), job.From, job.Result.Short()))
	}
}

func topicOf(job postoffice.Job) string {
	if job.Urgent {
		return job.Topic + " (urgent)"
	}
	return job.Topic
}

// jsonLimit is the length of a page for programs, which pay nothing for rows that they skip.
const jsonLimit = 1000

func (a *app) jobList() *cobra.Command {
	cmd := front.Command("list", "List the jobs that you added, took or may take")
	cmd.Long = `List the jobs that you added, took or may take; the operator sees all of them.
Unfinished jobs come first, oldest first, and then those that have ended, the latest first.`
	cmd.Example = "  saipost job list --as lead\n  saipost job list --to @workers --state blocked"
	var q postoffice.JobQuery
	cmd.Flags().StringVar((*string)(&q.State), "state", "", "only jobs in this `state`: blocked, open, taken, done, failed or cancelled")
	cmd.Flags().BoolVar(&q.Unfinished, "unfinished", false, "only jobs that have not ended")
	cmd.Flags().StringVar(&q.To, "to", "", "only jobs for this `seat`, or @ and a list")
	cmd.Flags().StringVar(&q.From, "from", "", "only jobs that this `seat` added")
	cmd.Flags().StringVar(&q.Worker, "worker", "", "only jobs that this `seat` took last")
	cmd.Flags().StringVar(&q.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "list at most this `many` (default: 100, or 1000 with --json)")
	front.CompleteWords(cmd, "state", front.Words(postoffice.JobStates())...)
	a.CompleteSeats(cmd, "to", "from", "worker")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if a.JSON {
			q.Limit = cmp.Or(q.Limit, jsonLimit)
		}
		page, err := c.Jobs(ctx, q)
		return front.Answer(a.App, page, err, func(p *front.Page) {
			p.Table("JOB", "FROM", "FOR", "TOPIC", "ADDED", "STATE")
			for _, job := range page.Items {
				state := strings.TrimSpace(string(job.State) + " " + compose.JobDetail(job))
				p.Row(job.ID.Short(), job.From, job.To, topicOf(job), front.Ago(job.AddedAt, time.Now(), ""), state)
			}
			switch {
			case page.More:
				p.Linef("There may be more: add --cursor %s.", page.Cursor)
			case len(page.Items) == 0:
				p.Line("No such jobs.")
			}
		})
	})
}
