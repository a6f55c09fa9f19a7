package office

import (
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// defaultSweepPeriod is that of an office which was founded to sweep by itself.
const defaultSweepPeriod = time.Hour

// sweepPeriod is how often the office is set to sweep by itself, or zero.
func (o *Office) sweepPeriod(ctx context.Context, policy Policy) (time.Duration, error) {
	if period := o.scheduled.Load(); period != 0 {
		return time.Duration(max(period, 0)), nil
	}
	if policy.SweepEvery != nil {
		return *policy.SweepEvery, nil
	}
	sweeps, err := o.store.SweepsItself(ctx)
	if !sweeps {
		return 0, err
	}
	return defaultSweepPeriod, nil
}

// SweepEvery gives a daemon's office a period that overrides its settings. Zero is none, and less is never.
func (o *Office) SweepEvery(period time.Duration) { o.scheduled.Store(int64(period)) }

// FoundSweeping is Found for an office that is to sweep by itself. One that has seats, and has
// only lost its FORMAT, stays as it was.
func (o *Office) FoundSweeping(ctx context.Context) error {
	if err := o.Found(ctx); err != nil {
		return err
	}
	seats, err := o.Seats(ctx)
	if err != nil || len(seats) > 0 {
		return err
	}
	o.store.Note(ctx, store.Swept, o.now()) // it has no mail that a sweep could expire
	return o.store.StartSweeping(ctx)
}

// SweepPeriod returns how often the office's own sweeps are to run now, or zero.
func (o *Office) SweepPeriod(ctx context.Context) (time.Duration, error) {
	policy, err := o.config.Policy()
	if err != nil || o.paused(policy) {
		return 0, err
	}
	return o.sweepPeriod(ctx, policy)
}

// paused reports whether the operator may have meant to switch the office's own sweeps off.
func (o *Office) paused(policy Policy) bool {
	return policy.RetentionInDoubt && o.scheduled.Load() == 0
}

// NextSweep is SweepPeriod, and whether a sweep is due.
func (o *Office) NextSweep(ctx context.Context) (period time.Duration, due bool, err error) {
	period, err = o.SweepPeriod(ctx)
	if period == 0 || o.store.Damage() != nil {
		return 0, false, err
	}
	now := o.now()
	for _, what := range []store.Activity{store.Swept, store.SweepTried} {
		if now.Sub(o.store.LastNoted(ctx, what)).Abs() < period {
			return period, false, nil
		}
	}
	return period, true, nil
}

// PutOffSweep leaves one period before the office sweeps by itself, in which people can save mail that has fallen due.
func (o *Office) PutOffSweep(ctx context.Context) { o.store.Note(ctx, store.SweepTried, o.now()) }

// SweepIsPutOff reports whether a sweep was put off, refused or left unfinished less than period ago.
func (o *Office) SweepIsPutOff(ctx context.Context, period time.Duration) bool {
	ago := o.now().Sub(o.store.LastNoted(ctx, store.SweepTried))
	return ago >= 0 && ago < period
}

// SweepInPassing is SweepOnSchedule for a process that has other work, and holds the office's lock meanwhile.
// It stops expiring after budget, and erasing after as long again. The sweep then stays due, for the next process.
func (o *Office) SweepInPassing(ctx context.Context, budget time.Duration) (postoffice.SweepReport, error) {
	period, due, err := o.NextSweep(ctx)
	if !due {
		return postoffice.SweepReport{}, err
	}
	return o.sweep(ctx, Operator(), postoffice.Sweep{}, pace{period: period, scheduled: true, budget: budget})
}

// holdSweeps records that the clock's guard refused a sweep. Once the office has seen ttl go by, the mail from before
// the gap is due whether the clock jumped or not, and it returns the time up to which that was seen. Until then it
// returns the zero time.
//
// A step of over silence is another gap. It counts for only that much, and the hold starts again from it,
// as mail may have come just before.
func (o *Office) holdSweeps(ctx context.Context, now time.Time, ttl, silence time.Duration) (seenTo time.Time) {
	since := o.store.LastNoted(ctx, store.SweepHeld)
	tried := o.store.LastNoted(ctx, store.SweepTried)
	seenTo, next := now, since
	switch {
	case since.IsZero(), since.After(now), tried.Before(since): // or the last try is not on record
		since, next = now, now
	case now.Sub(tried) > silence:
		seenTo, next = tried.Add(silence), now.Add(-silence)
	}
	o.store.Note(ctx, store.SweepHeld, next)
	o.store.Note(ctx, store.SweepTried, now)
	if seenTo.Sub(since) < ttl {
		return time.Time{}
	}
	return seenTo
}

// sweeping says whether the office sweeps by itself, and what would refuse a sweep now.
func (o *Office) sweeping(ctx context.Context, policy Policy) (state postoffice.Sweeping, err error) {
	period, err := o.sweepPeriod(ctx, policy)
	if err != nil {
		return state, err
	}
	state.EverySeconds = int64(period / time.Second)
	if period > 0 && o.paused(policy) {
		state.Stopped = refusal.BadConfig.New("no sweep runs by itself until the mistake in config.toml is mended")
		return state, nil
	}
	now := o.now()
	refusedLately := !o.store.LastNoted(ctx, store.SweepHeld).IsZero()
	sweptLately := now.Sub(o.store.LastNoted(ctx, store.Swept)).Abs() < when.Day
	if !refusedLately && (period == 0 || sweptLately) { // following the clock's trail may take a look at all mail
		return state, nil
	}
	ttls, err := o.sweepTTLs(ctx, Operator(), policy)
	if err != nil {
		return state, err
	}
	silence := maxSilence
	if period > 0 {
		silence = silenceFor(ttls, period)
	}
	_, err = o.checkClock(ctx, now, silence, false)
	if !errors.Is(err, refusal.ClockLeapt) {
		return state, err
	}
	state.Stopped = refusal.From(err)
	if period > 0 {
		state.Stopped = state.Stopped.WithHint("%s Left alone, sweeps go on once the office has seen %s go by.",
			state.Stopped.Hint, when.Rough(longest(ttls)))
	}
	return state, nil
}

// SweepFault is not nil while mail is overdue, and the clock's guard refuses the sweeps that are to expire it.
func (o *Office) SweepFault(ctx context.Context) error {
	policy, err := o.config.Policy()
	if err != nil {
		return err
	}
	state, err := o.sweeping(ctx, policy)
	if err != nil || state.Stopped == nil || state.Stopped.Code != refusal.ClockLeapt {
		return err
	}
	ttls, err := o.sweepTTLs(ctx, Operator(), policy)
	if err != nil {
		return err
	}
	overdue, err := o.mail.Due(ctx, ttls, o.now())
	if overdue.Count > 0 {
		return state.Stopped
	}
	return err
}

func longest(ttls store.TTLs) (most time.Duration) {
	for _, ttl := range ttls {
		most = max(most, ttl)
	}
	return most
}
