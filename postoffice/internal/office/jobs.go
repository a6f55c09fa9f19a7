package office

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// AddJob queues a job of the caller's. A repeat returns the first.
func (o *Office) AddJob(ctx context.Context, c Caller, n op.NewJob) (added postoffice.Job, err error) {
	if c.operator {
		return added, refusal.Forbidden.New("only a seat adds a job").WithHint("Add --as SEAT.")
	}
	if len(n.After) > team.MaxAfter {
		return added, refusal.RequestTooBig.New("a job comes after at most %d others", team.MaxAfter).
			WithHint("Add a job after some of them, and this one after that and the rest.")
	}
	job := team.NewJob{To: n.To, Cover: n.Cover, Stamp: n.Stamp, After: make([]envelope.Prefix, len(n.After))}
	job.SealedTo = n.SealedTo
	for i, typed := range n.After {
		if job.After[i], err = envelope.ParsePrefix(typed); err != nil {
			return added, err
		}
	}
	err = o.byRoster(ctx, c, func(call team.Call) (err error) {
		if job.Posting, err = o.posting(c, call.Seats, n.Container, roster.JobsInbox); err != nil {
			return err
		}
		job.Terms.Key = n.Key
		if job.Space, err = spaceOf(c, call.Seats, n.Space); err != nil {
			return err
		}
		if job.Shares, err = o.verifyShares(c, call, n.Shares); err != nil {
			return err
		}
		added, err = o.team.Add(ctx, call, job)
		return err
	})
	return added, err
}

// byRoster runs a rule that delivers mail, and again if the roster has changed under it.
func (o *Office) byRoster(ctx context.Context, c Caller, rule func(team.Call) error) error {
	for judgedBy := int64(0); ; {
		call, err := o.teamCall(ctx, c)
		if err != nil {
			return err
		}
		if call.Seats.Count() == judgedBy {
			return errStatementsLost
		}
		judgedBy = call.Seats.Count()
		if err := rule(call); !errors.Is(err, store.ErrStale) {
			return err
		}
	}
}

// posting verifies an envelope of the caller's that goes with a step of a job, and gives it the terms of all mail.
// If inbox is not empty, it must be addressed there.
func (o *Office) posting(c Caller, seats roster.Roster, raw []byte, inbox string) (p mail.Posting, err error) {
	if err := envelope.CheckSize(raw); err != nil {
		return p, err
	}
	if p.Envelope, err = verify(raw, seats); err != nil {
		return p, err
	}
	h := p.Envelope.Header()
	if err := c.mustHaveSigned(p.Envelope); err != nil {
		return p, err
	}
	if inbox != "" && (h.To != inbox || slices.ContainsFunc(topicsOf(h), postoffice.IsPartTopic)) {
		return p, refusal.BadRequest.New("a job is a message that is addressed to %s", inbox)
	}
	policy, err := o.config.Policy()
	p.Terms = mail.Terms{Limits: policy.Limits, Disk: o.disk(policy), Closed: seats.CheckNew(h), Roster: seats.Count()}
	return p, err
}

// verify proves a container that is stored, or that comes with a step of a job. The rules of jobs, and not the
// roster, say which key a job may be sealed to.
func verify(raw []byte, seats roster.Roster) (envelope.Verified, error) {
	parsed, err := envelope.Parse(raw)
	if err != nil {
		return envelope.Verified{}, err
	}
	verified, err := parsed.Verify(seats)
	if err != nil || verified.Header().To == roster.JobsInbox {
		return verified, err
	}
	return verified, verified.CheckRecipient(seats)
}

// TakeJob gives the caller a job, if there is one. Unless giveUp is nil, it waits for one until that is closed.
func (o *Office) TakeJob(ctx context.Context, c Caller, in op.Take, giveUp <-chan struct{}) (op.Taken, error) {
	if c.operator {
		return op.Taken{}, refusal.SeatRequired.New("only a seat takes a job")
	}
	for woken := false; ; woken = true {
		opening := o.store.Arrival(roster.JobsInbox) // before the look, or a job could slip between the two
		taken, err := o.takeJob(ctx, c, in, woken)
		if err != nil || taken.Job != nil || giveUp == nil {
			return taken, err
		}
		select {
		case <-opening:
		case <-giveUp:
			return op.Taken{}, nil
		}
	}
}

func (o *Office) takeJob(ctx context.Context, c Caller, in op.Take, woken bool) (out op.Taken, err error) {
	call, err := o.activeCall(ctx, c)
	if err != nil {
		return out, err
	}
	if woken { // every waiter is, and most find nothing: they need not take turns for that
		open, err := o.team.Jobs(ctx, call, postoffice.JobQuery{Takeable: true, Limit: 1})
		if err := cmp.Or(err, o.stillGood(ctx, c)); err != nil || len(open.Items) == 0 {
			return out, err
		}
	}
	taken, err := o.team.Take(ctx, call, in.Attempt, op.Millis(in.LeaseMillis))
	if err != nil || taken == nil {
		return out, err
	}
	out = op.Taken{Job: &taken.Job, Share: taken.Share}
	if call.Seats.Seat(taken.Job.From).Name == "" { // it was enrolled a moment ago
		if call.Seats, err = o.seats(ctx); err != nil {
			return out, err
		}
	}
	out.Author = new(call.Seats.Seat(taken.Job.From))
	out.Container, err = o.store.Body(ctx, taken.Job.ID)
	return out, err
}

// renewalCost is what a renewal counts for in a seat's upkeep. Other steps of a job can be made only a few times.
const renewalCost = 4 * eventCost

// RenewJob has the caller's lease last longer.
func (o *Office) RenewJob(ctx context.Context, c Caller, in op.Renewal) (postoffice.Job, error) {
	id, errID := in.ID.Prefix()
	call, err := o.activeCall(ctx, c)
	if err := cmp.Or(errID, err, c.mustBeWorker(), o.spend(c, renewalCost)); err != nil {
		return postoffice.Job{}, err
	}
	return o.team.Renew(ctx, call, id, in.Lease, op.Millis(in.LeaseMillis))
}

func (c Caller) mustBeWorker() error {
	if c.operator {
		return refusal.SeatRequired.New("only the seat that took a job has its lease")
	}
	return nil
}

// FinishJob ends the job that the caller has taken, and delivers its result.
func (o *Office) FinishJob(ctx context.Context, c Caller, in op.Finish) (finished postoffice.Job, err error) {
	id, err := in.ID.Prefix()
	if err := cmp.Or(err, c.mustBeWorker()); err != nil {
		return finished, err
	}
	err = o.byRoster(ctx, c, func(call team.Call) (err error) {
		if err := call.Seats.Seat(c.seat).CheckActive(); err != nil {
			return err
		}
		var result *mail.Posting
		if in.Container != nil {
			posting, err := o.posting(c, call.Seats, in.Container, "")
			if err != nil {
				return err
			}
			result = &posting
		}
		finished, err = o.team.Finish(ctx, call, id, in.Lease, in.State, result)
		return err
	})
	return finished, err
}

// CancelJob ends a job that the caller added, or for the operator any.
func (o *Office) CancelJob(ctx context.Context, c Caller, in op.Message) (postoffice.Job, error) {
	id, errID := in.ID.Prefix()
	call, err := o.activeCall(ctx, c)
	if err := cmp.Or(errID, err); err != nil {
		return postoffice.Job{}, err
	}
	return o.team.Cancel(ctx, call, id)
}

// Job shows a job to its author, its worker, those that it is for, and the operator.
func (o *Office) Job(ctx context.Context, c Caller, in op.Message) (postoffice.Job, error) {
	id, errID := in.ID.Prefix()
	call, err := o.teamCall(ctx, c)
	if err := cmp.Or(errID, err); err != nil {
		return postoffice.Job{}, err
	}
	o.freeInPassing(ctx)
	return o.team.Job(ctx, call, id)
}

// Jobs lists the jobs that Job would show.
func (o *Office) Jobs(ctx context.Context, c Caller, q postoffice.JobQuery) (postoffice.JobPage, error) {
	call, err := o.teamCall(ctx, c)
	if err != nil {
		return postoffice.JobPage{}, err
	}
	o.freeInPassing(ctx)
	return o.team.Jobs(ctx, call, q)
}

// FreeJobs frees the jobs whose leases have run out. A daemon calls it every second.
func (o *Office) FreeJobs(ctx context.Context) error {
	call, err := o.teamCall(ctx, Operator())
	if err != nil {
		return err
	}
	return o.team.FreeJobs(ctx, call)
}

// freeInPassing keeps a reader from being shown a lease that has run out. If the store takes no writes,
// the reader still has its answer, with the time at which the lease ended.
func (o *Office) freeInPassing(ctx context.Context) {
	if err := o.FreeJobs(ctx); err != nil {
		o.config.Log.Debug("could not free the jobs whose leases have run out", "error", err)
	}
}
