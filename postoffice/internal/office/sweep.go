package office

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func problem(id envelope.Hash, err error) postoffice.Problem {
	return postoffice.Problem{ID: id, Error: *refusal.From(err)}
}

// Sweep expires the due mail of the seats that the caller owns: tombstones
// first, then the bodies. It reads no body, and one failure stops nothing else.
// A dry run changes nothing, and only a dry run may name a time other than now.
// A real sweep refuses a clock that has leapt, unless the operator says that it is right.
func (o *Office) Sweep(ctx context.Context, c Caller, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	return o.sweepEvery(ctx, c, sweep, 7*when.Day) // for all that the office knows
}

// SweepOnSchedule is the operator's Sweep for a daemon, whose period lets it tell a shorter leap from time gone by.
func (o *Office) SweepOnSchedule(ctx context.Context, period time.Duration) (postoffice.SweepReport, error) {
	return o.sweepEvery(ctx, Operator(), postoffice.Sweep{}, period)
}

func (o *Office) sweepEvery(ctx context.Context, c Caller, sweep postoffice.Sweep, period time.Duration) (postoffice.SweepReport, error) {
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
	seats, err := o.ownSeats(ctx, c)
	if err != nil {
		return report, err
	}
	viewer, ttls := o.viewer(c), store.TTLs{}
	for _, seat := range seats {
		prefs, err := viewer.preferences(ctx, seat.Name)
		if err != nil {
			return report, err // with no TTL to trust, nothing is due
		}
		ttls[seat.Name] = prefs.ttl
	}
	var tally store.Tally
	var reading *store.Reading
	if sweep.DryRun {
		tally, err = o.store.Due(ctx, ttls, report.At)
		report.Retained -= tally.Count
	} else {
		if reading, err = o.checkClock(ctx, report.At, silenceFor(ttls, period), sweep.ClockIsRight); err != nil {
			return report, err
		}
		tally, err = o.store.Expire(ctx, ttls, report.At)
	}
	failures := []error{err, o.describeSweep(ctx, viewer, ttls, tally, &report)}
	if !sweep.DryRun {
		failures = append(append(failures, o.store.Erase(ctx)...), o.discardExpired(ctx))
	}
	if c.operator && !sweep.DryRun {
		failures = append(failures, o.config.Ledger.FinishErasing(ctx))
	}
	if reading != nil { // last, as on a full disk there is room only now
		failures = append(failures, o.store.TrustClock(ctx, *reading))
	}
	for _, err := range failures {
		if err != nil {
			report.Problems = append(report.Problems, problem(envelope.Hash{}, err))
		}
	}
	if c.operator && !sweep.DryRun && len(report.Problems) == 0 {
		o.store.Note(ctx, store.Swept, report.At)
	}
	return report, nil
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
