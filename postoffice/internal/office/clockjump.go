package office

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// maxSilence is the longest step between two readings of the clock that is taken
// for time gone by. It lets a weekly sweep through.
const maxSilence = 8 * when.Day

// silenceFor is less than maxSilence where a jump of that much would expire all of a
// seat's mail, and sweeps are known to come so often that no such step is theirs.
func silenceFor(ttls store.TTLs, sweptEvery time.Duration) time.Duration {
	silence := maxSilence
	for _, ttl := range ttls {
		silence = min(silence, max(ttl-when.Day, min(sweptEvery, maxSilence)+when.Day))
	}
	return silence
}

// A sweep records its reading once either has passed since the last. So an idle
// office grows by two lines a day, and the next sweep has few rows to look back over.
const (
	readingEvery     = 12 * time.Hour
	readingEveryMail = 1000
)

// trail follows the office's readings of the clock back from now, in the order
// in which they were made. They are the receipt times, and what a sweep last trusted.
// Mail is as old as it looks only if steps of at most silence lead back to it.
type trail struct {
	silence time.Duration
	reached time.Time // the earliest reading that such steps lead to
	beyond  time.Time // the newest reading since then that they do not; zero if there is none
}

// follows reports whether the trail leads to the next older reading.
func (t *trail) follows(reading time.Time) bool {
	if t.reached.Sub(reading) > t.silence {
		if t.beyond.IsZero() {
			t.beyond = reading
		}
		return false
	}
	t.beyond = time.Time{}
	if reading.Before(t.reached) {
		t.reached = reading
	}
	return true
}

func (t *trail) broken(now time.Time) error {
	refused := refusal.ClockLeapt.New("the clock reads %s, but the office saw none of the %s from %s to %s, so nothing was swept",
		when.Stamp(now), when.Rough(t.reached.Sub(t.beyond)), when.Stamp(t.beyond), when.Stamp(t.reached))
	return fmt.Errorf("%w. %s", refused, refused.Hint) // a daemon's log has only this text
}

// checkClock refuses a time by which some live mail may look far older than it is.
// Otherwise it returns the reading that the sweep is to record, if one is wanted.
func (o *Office) checkClock(ctx context.Context, now time.Time, silence time.Duration, confirmed bool) (*store.Reading, error) {
	last, err := o.lastReading(ctx, now)
	if err != nil {
		return nil, err
	}
	ends, err := o.store.Inbox(ctx, store.Span{Inbox: store.Everyone, State: postoffice.AnyState, Limit: 1})
	if err != nil {
		return nil, err
	}
	next := store.Reading{At: now, Mail: ends.Last.Ordinal}
	if confirmed {
		return &next, nil
	}
	if err := o.followTrail(ctx, last, next, silence); err != nil {
		return nil, err
	}
	if now.Sub(last.At).Abs() < readingEvery && next.Mail-last.Mail < readingEveryMail {
		return nil, nil
	}
	return &next, nil
}

// lastReading is, until a sweep has recorded one, when the first seat was enrolled. No mail is older.
func (o *Office) lastReading(ctx context.Context, now time.Time) (store.Reading, error) {
	last, err := o.store.TrustedClock(ctx)
	if err != nil || !last.At.IsZero() {
		return last, err
	}
	seats, err := o.Seats(ctx)
	if err != nil || len(seats) == 0 {
		return store.Reading{At: now}, err
	}
	first := slices.MinFunc(seats, func(a, b roster.Seat) int { return a.EnrolledAt.Compare(b.EnrolledAt) })
	return store.Reading{At: first.EnrolledAt}, nil
}

// followTrail ends at the last reading if it gets there, as that sweep vouched for all earlier mail.
// Imported mail has another office's times, so it is judged by the reading before it.
func (o *Office) followTrail(ctx context.Context, last, now store.Reading, silence time.Duration) error {
	t, unjudged := trail{silence: silence, reached: now.At}, false
	for before := now.Mail + 1; before > 1; before -= readingEveryMail {
		rows, err := o.store.Inbox(ctx, store.Span{
			Inbox: store.Everyone, State: postoffice.AnyState, After: max(0, before-1-readingEveryMail), Before: before, Limit: readingEveryMail,
		})
		if err != nil {
			return err
		}
		for _, row := range slices.Backward(rows.Rows) {
			if row.Ordinal == last.Mail && t.follows(last.At) {
				return nil
			}
			unjudged = unjudged || row.State() != postoffice.Expired
			switch {
			case row.Imported:
			case t.follows(row.ReceivedAt):
				unjudged = false
			case unjudged:
				return t.broken(now.At)
			}
		}
	}
	if unjudged && !t.follows(last.At) {
		return t.broken(now.At)
	}
	return nil
}
