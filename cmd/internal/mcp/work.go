package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// A worker's side of the job tool.

func (s *server) takeJob(ctx context.Context, in jobArgs) (string, error) {
	switch {
	case in.Offset > 0, s.leases.find(in.ID) != nil: // it is reading on, and wants no second job
		return s.showJob(ctx, in)
	case in.ID != "":
		return "", refusal.Usage.New("a worker cannot choose its job").
			WithHint("Leave id out: take gives the next, urgent ones first and then the oldest.")
	case len(s.leases.all()) >= maxHeld:
		return "", refusal.Usage.New("you hold %d jobs, which is the most", maxHeld).
			WithHint("End one with done or fail: %s.", s.leases.ids())
	}
	seconds := maxWait
	if in.Seconds != nil {
		seconds = min(*in.Seconds, maxWait)
	}
	taken, err := s.client.TakeJob(ctx, s.leases.span, time.Duration(seconds)*time.Second)
	if err != nil {
		return "", err
	}
	if taken == nil {
		return fmt.Sprintf("No job came for %s in %d s.\n", s.seat, seconds) + s.whyNoJob(ctx) + s.stillHeld(), nil
	}
	l, f := s.leases.keep(ctx, taken), s.newFrame()
	s.out.once(f, func() { l.shown.Store(true) })
	s.out.unless(f, func() { s.leases.releaseAside(ctx, l) })
	text, err := s.pageOfJob(f, l, 0)
	return text + s.stillHeld(), err
}

// stillHeld reminds a model of the jobs that it has not ended, as they are renewed whether it remembers them or not.
func (s *server) stillHeld() string {
	ids := s.leases.ids()
	return only(ids != "", "You have not ended your earlier work: "+ids+".\n")
}

// whyNoJob names what would keep a worker waiting although there is work.
func (s *server) whyNoJob(ctx context.Context) (text string) {
	awaited, _ := s.client.ShareJobKeys(ctx) // the next take tries again
	for _, w := range awaited {
		if slices.ContainsFunc(w.Seats, s.isSelf) {
			text += "You get the earlier jobs of @" + w.List + " once their author or an earlier member next adds or takes one.\n"
		}
	}
	return text
}

func (s *server) isSelf(seat string) bool { return strings.EqualFold(seat, s.seat) }

// pageOfJob names the job in its word on how to go on, as repeating a take would give another.
func (s *server) pageOfJob(f frame, l *lease, offset int) (string, error) {
	err := checkOffset(l.Payload, offset)
	if err != nil {
		return "", err
	}
	page, used := f.size.fit(l.Payload, offset)
	heading := line{"Job", l.ID.Short(), aboutJob(l.Job), "is yours until you call done or fail."}.String()
	text := inert.Line(heading) + "\n" + f.around(sourceOf(l.From, l.KeyRevoked), page)
	if end := offset + used; end < len(l.Payload) {
		const more = "That was bytes %d to %d of %d. For more, call job with id %s and offset %[2]d.\n"
		text += fmt.Sprintf(more, offset, end, len(l.Payload), l.ID.Short())
	}
	text += only(offset == 0, f.enclosed(l.ID, l.Enclosures))
	return text + only(l.Deaths > 0, "An earlier worker did not finish it, and may have done a part.\n"), nil
}

// leaseOn returns the lease on a job, or with no id the only one.
func (s *server) leaseOn(id string) (*lease, error) {
	held := s.leases.all()
	switch {
	case id == "" && len(held) == 1:
		return held[0], nil
	case id == "" && len(held) == 0:
		return nil, refusal.Usage.New("you hold no job").WithHint("The action take gives you one.")
	case id == "":
		return nil, refusal.Usage.New("you hold several jobs").WithHint("Give id, as one of %s.", s.leases.ids())
	}
	prefix, err := envelope.ParsePrefix(id)
	if err != nil {
		return nil, err
	}
	l := s.leases.find(id)
	if l == nil {
		return nil, refusal.StaleLease.New("this conversation does not hold job %s", prefix)
	}
	return l, nil
}

func (s *server) jobDone(ctx context.Context, in jobArgs) (string, error) {
	return s.finishJob(ctx, in, client.Result{})
}

func (s *server) jobFailed(ctx context.Context, in jobArgs) (string, error) {
	return s.finishJob(ctx, in, client.Result{Failed: true})
}

func (s *server) finishJob(ctx context.Context, in jobArgs, result client.Result) (string, error) {
	l, err := s.leaseOn(in.ID)
	if errors.Is(err, refusal.StaleLease) {
		return s.finishAgain(ctx, in.ID, result, err)
	}
	if err != nil {
		return "", err
	}
	result.Text, result.Attachments, err = s.resultOf(ctx, in)
	if err != nil {
		return "", err
	}
	job, err := s.client.FinishJob(ctx, l.Held(), result)
	if err == nil || errors.Is(err, refusal.StaleLease) || errors.Is(err, refusal.JobEnded) {
		s.leases.drop(l)
	}
	if err != nil {
		return "", err
	}
	ended := "Job " + job.ID.Short() + " is " + strings.ToLower(string(job.State))
	if job.Result == (envelope.Hash{}) {
		return ended + ". The result was not sent, as no mail can reach " + job.From + ".", nil
	}
	return ended + ", and " + job.From + " has the result.", nil
}

// resultOf attaches evidence that is files, and puts any other under the text. A result is no claim.
func (s *server) resultOf(ctx context.Context, in jobArgs) (text []byte, files []client.Attachment, err error) {
	if pathsIn(in.Evidence) != nil {
		files, err = s.attachmentsOf(ctx, in.Evidence)
	} else if in.Evidence != "" {
		in.Text += "\n\nEvidence:\n" + in.Evidence
	}
	attached, errAttached := s.attachmentsOf(ctx, in.Attach)
	return []byte(in.Text), append(attached, files...), cmp.Or(err, errAttached)
}

// finishAgain answers for a job that is not held. It never borrows the job's newest lease,
// which may be that of another conversation under the same seat.
func (s *server) finishAgain(ctx context.Context, id string, result client.Result, notHeld error) (string, error) {
	job, err := s.client.Job(ctx, id)
	if err != nil {
		return "", err
	}
	meant, state := postoffice.Done, strings.ToLower(string(job.State))
	if result.Failed {
		meant = postoffice.Failed
	}
	switch {
	case job.State == meant && s.isSelf(job.Worker):
		return "Job " + job.ID.Short() + " is " + state + " already, so nothing more was sent.", nil
	case job.State.Ended():
		return "", refusal.JobEnded.New("job %s has ended as %s", job.ID.Short(), state)
	}
	return "", notHeld
}

func (s *server) releaseJob(ctx context.Context, in jobArgs) (string, error) {
	l, err := s.leaseOn(in.ID)
	if err != nil {
		return "", err
	}
	err = s.leases.release(ctx, l)
	if err != nil {
		return "", err
	}
	return "Job " + l.ID.Short() + " is no longer yours.", nil
}
