package office

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func problem(id envelope.Hash, err error) postoffice.Problem {
	return postoffice.Problem{ID: id, Error: *refusal.From(err)}
}

// Sweep expires the due mail of the seats that the caller owns: tombstones
// first, then the bodies. It reads no body, and one failure stops nothing else.
// A dry run changes nothing, and only a dry run may name a time other than now.
func (o *Office) Sweep(ctx context.Context, c Caller, sweep postoffice.Sweep) (postoffice.SweepReport, error) {
	report := postoffice.SweepReport{DryRun: sweep.DryRun, At: o.now(), Items: []postoffice.Item{}, Problems: []postoffice.Problem{}}
	if !sweep.At.IsZero() {
		if !sweep.DryRun {
			return report, refusal.Usage.New("only a dry run can sweep at another time").WithHint("Add --dry-run, or leave --at out.")
		}
		report.At = sweep.At.UTC().Truncate(time.Second)
	}
	seats, err := o.ownSeats(ctx, c)
	if err != nil {
		return report, err
	}
	viewer := o.viewer(c)
	var failures []error
	for _, seat := range seats {
		prefs, err := viewer.preferences(ctx, seat.Name)
		if err != nil {
			return report, err // with no TTL to trust, nothing is due
		}
		failures = append(failures, o.sweepSeat(ctx, viewer, seat.Name, prefs.ttl, &report))
	}
	if !sweep.DryRun {
		failures = append(append(failures, o.store.Erase(ctx)...), o.discardExpired(ctx))
		if c.operator {
			o.store.Note(ctx, store.Swept, report.At)
		}
	}
	for _, err := range failures {
		if err != nil {
			report.Problems = append(report.Problems, problem(envelope.Hash{}, err))
		}
	}
	return report, nil
}

func (o *Office) sweepSeat(ctx context.Context, viewer *viewer, seat string, ttl time.Duration, report *postoffice.SweepReport) error {
	sweep := o.store.Expire
	if report.DryRun {
		sweep = o.store.Due
	}
	tally, failure := sweep(ctx, seat, ttl, report.At)
	report.Expired, report.ExpiredUnread = report.Expired+tally.Count, report.ExpiredUnread+tally.NeverOpened
	for _, m := range tally.First[:min(len(tally.First), postoffice.DefaultLimit-len(report.Items))] {
		item, err := viewer.item(ctx, m)
		if err != nil {
			return err
		}
		report.Items = append(report.Items, item)
	}
	counts, err := o.store.Counts(ctx, seat)
	if err != nil {
		return err
	}
	if report.Retained += counts.Unread + counts.Read; report.DryRun {
		report.Retained -= tally.Count
	}
	return failure
}
