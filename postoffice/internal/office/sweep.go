package office

import (
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func problem(id envelope.Hash, err error) postoffice.Problem {
	return postoffice.Problem{ID: id, Error: *refusal.From(err)}
}

// Sweep expires the due mail of the seats that the caller owns: tombstones
// first, then the bodies. It reads no body, and one failure stops nothing else.
// A dry run changes nothing, and only a dry run may name a time other than now.
// A real sweep refuses a clock that has jumped, unless the operator says that it is right.
func (o *Office) Sweep(ctx context.Context, c Caller, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	return o.sweep(ctx, c, sweep, pace{period: 7 * when.Day}) // for all that the office knows
}

// SweepOnSchedule is the operator's Sweep for a daemon, whose period lets it tell a shorter jump from time gone by.
func (o *Office) SweepOnSchedule(ctx context.Context, period time.Duration) (postoffice.SweepReport, error) {
	return o.sweep(ctx, Operator(), postoffice.Sweep{}, pace{period: period, scheduled: true})
}

// pace is what a sweep knows of those before and after it.
type pace struct {
	period    time.Duration
	scheduled bool          // so nobody may be there to confirm the clock
	budget    time.Duration // for expiring, and again for erasing; zero means no limit
}

// within runs work under the budget, and reports whether that ran out.
func (p pace) within(ctx context.Context, work func(context.Context) []error) (failures []error, cut bool) {
	if p.budget == 0 {
		return work(ctx), false
	}
	ctx, cancel := context.WithTimeout(ctx, p.budget)
	defer cancel()
	for _, err := range work(ctx) {
		if errors.Is(err, context.DeadlineExceeded) {
			cut = true
		} else {
			failures = append(failures, err)
		}
	}
	return failures, cut
}

func (o *Office) sweep(ctx context.Context, c Caller, sweep postoffice.Sweep, p pace) (postoffice.SweepReport, error) {
	report := postoffice.SweepReport{DryRun: sweep.DryRun, At: o.now(), Items: []postoffice.Item{}, Problems: []postoffice.Problem{}}
	if !sweep.At.IsZero() {
		if !sweep.DryRun {
			return report, refusal.Usage.New("only a dry run can sweep at another time").WithHint("Add --dry-run, or leave --at out.")
		}
		if err := when.Check(sweep.At); err != nil {
			return report, err
		}
		report.At = sweep.At.UTC().Truncate(time.Second)
	}
	if sweep.ClockIsRight {
		if err := c.mustBeOperator("confirm the clock"); err != nil {
			return report, err
		}
	}
	policy, err := o.config.Policy()
	if err != nil {
		return report, err
	}
	ttls, err := o.sweepTTLs(ctx, c, policy)
	if err != nil {
		return report, err
	}
	if sweep.DryRun {
		tally, err := o.mail.Due(ctx, ttls, report.At)
		report.Retained -= tally.Count
		addProblems(&report, err, o.describeSweep(ctx, o.viewer(c), ttls, tally, &report))
	} else if err := o.expire(ctx, c, ttls, p, sweep.ClockIsRight, &report); err != nil {
		return report, err
	}
	if !p.scheduled && (!sweep.DryRun || policy.RetentionInDoubt) { // so that cron tells the operator
		addProblems(&report, policy.Mistake)
	}
	return report, nil
}

func addProblems(report *postoffice.SweepReport, failures ...error) {
	for _, err := range failures {
		if err != nil {
			report.Problems = append(report.Problems, problem(envelope.Hash{}, err))
		}
	}
}

// sweepTTLs returns the TTL under which the mail of each of the caller's seats may be expired.
func (o *Office) sweepTTLs(ctx context.Context, c Caller, policy Policy) (store.TTLs, error) {
	seats, err := o.ownSeats(ctx, c)
	if err != nil {
		return nil, err
	}
	ttls := store.TTLs{}
	if c.operator {
		ttls[roster.JobsInbox] = policy.sweepTTL()
	}
	for _, seat := range seats {
		settings, err := o.mail.Settings(ctx, seat.Name)
		if err != nil {
			return nil, err // with no TTL to trust, nothing is due
		}
		ttls[seat.Name] = settings.TTL(policy.sweepTTL())
	}
	return ttls, nil
}

// trustClock is checkClock, which a scheduled sweep gets past once the hold has run its course.
// It also returns the time by which mail is to be judged, which is before now if the last step was another gap.
func (o *Office) trustClock(
	ctx context.Context, c Caller, now time.Time, ttls store.TTLs, p pace, confirmed bool,
) (*store.Reading, time.Time, error) {
	silence := silenceFor(ttls, p.period)
	reading, err := o.checkClock(ctx, now, silence, confirmed)
	if !c.operator || !errors.Is(err, refusal.ClockLeapt) {
		return reading, now, err
	}
	seenTo := o.holdSweeps(ctx, now, longest(ttls), silence)
	switch {
	case seenTo.IsZero(), !p.scheduled:
		return nil, now, err
	case seenTo.Before(now):
		return nil, seenTo, nil
	}
	reading, err = o.checkClock(ctx, now, silence, true)
	return reading, now, err
}

// expire is the work of a real sweep. It returns an error only if it has changed nothing.
func (o *Office) expire(
	ctx context.Context, c Caller, ttls store.TTLs, p pace, confirmed bool, report *postoffice.SweepReport,
) error {
	reading, asOf, err := o.trustClock(ctx, c, report.At, ttls, p, confirmed)
	if err != nil {
		return err
	}
	var tally store.Tally
	failures, moreToExpire := p.within(ctx, func(ctx context.Context) []error {
		tally, err = o.mail.Expire(ctx, ttls, asOf)
		return []error{err}
	})
	addProblems(report, failures...)
	addProblems(report, o.describeSweep(ctx, o.viewer(c), ttls, tally, report))
	failures, moreToErase := p.within(ctx, o.store.Erase)
	addProblems(report, failures...)
	addProblems(report, o.discardExpired(ctx))
	if c.operator && !moreToExpire && !moreToErase {
		addProblems(report, o.config.Ledger.FinishErasing(ctx))
		addProblems(report, o.team.SweepReservations(ctx, asOf))
		addProblems(report, o.cancelJobsOfRetired(ctx))
	}
	if reading != nil { // last, as on a full disk there is room only now
		addProblems(report, o.store.TrustClock(ctx, *reading))
	}
	if !c.operator {
		return nil
	}
	if asOf.Equal(report.At) && !o.store.LastNoted(ctx, store.SweepHeld).IsZero() {
		o.store.Note(ctx, store.SweepHeld, time.Time{}) // the hold has ended
	}
	o.noteSweep(ctx, report, !moreToExpire && !moreToErase)
	return nil
}

// noteSweep records how a sweep of the whole office ended, which decides when the next is due.
func (o *Office) noteSweep(ctx context.Context, report *postoffice.SweepReport, finished bool) {
	switch {
	case ctx.Err() != nil: // it was stopped, and stays due
	case len(report.Problems) > 0: // so that not every command tries again
		o.store.Note(ctx, store.SweepTried, report.At)
	case finished:
		o.store.Note(ctx, store.Swept, report.At)
	}
}

func (o *Office) describeSweep(ctx context.Context, viewer *viewer, ttls store.TTLs, tally store.Tally, report *postoffice.SweepReport) error {
	report.Expired, report.ExpiredUnread = tally.Count, tally.NeverOpened
	for _, m := range tally.First {
		item, err := viewer.item(ctx, m)
		if err != nil {
			return err
		}
		report.Items = append(report.Items, item)
	}
	for seat := range ttls {
		counts, err := o.store.Counts(ctx, seat)
		if err != nil {
			return err
		}
		report.Retained += counts.Unread + counts.Read
	}
	return nil
}
