package office

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Wakes are counted by the seat that is woken, whoever wrote to it. So a ring of any size ends as a pair does.
// The hour starts at its first wake: by the clock's hours, a loop could have two allowances on end.

// Past its limit, urgent mail still wakes a seat. Each sender has its own few wakes, so a loop that turns urgent
// soon ends, and cannot use up those of a seat that wants to stop it.
const (
	urgentWakesOfSender = 3
	urgentWakes         = 100 // of all senders, whose tags must fit in a note
)

// chargeUrgent returns the tags of a note with one more, of the first of the senders that has a wake left.
func chargeUrgent(tags string, senders []string) (charged string, found bool) {
	if len(strings.Fields(tags)) >= urgentWakes {
		return tags, false
	}
	for _, sender := range senders {
		tag := envelope.HashOf([]byte(sender)).Hex()[:8]
		if strings.Count(tags, tag) < urgentWakesOfSender {
			return tags + " " + tag, true
		}
	}
	return tags, false
}

// wakesOf reads a note of store.Woken. One from the future starts again, so that a clock which was put right
// silences nobody.
func wakesOf(note store.Noted, limit int64, now time.Time) (wakes postoffice.Wakes) {
	age := now.Sub(note.At)
	if age >= time.Hour || age < -maxSkew {
		return wakes
	}
	count, _, _ := strings.Cut(note.Text, " ")
	wakes.Count, _ = strconv.ParseInt(count, 10, 64) // a corrupt count reads as none
	if limit > 0 && wakes.Count >= limit {
		wakes.PausedUntil = note.At.Add(time.Hour)
	}
	return wakes
}

// SpendWake counts a turn that a seat's agent is about to be given, or refuses it as RATE_LIMITED.
func (o *Office) SpendWake(ctx context.Context, c Caller, in op.Wake) (wakes postoffice.Wakes, err error) {
	seat, err := o.ownSeat(ctx, c, string(in.Seat))
	if err != nil {
		return wakes, err
	}
	policy, err := o.config.Policy()
	if err != nil {
		return wakes, err
	}
	o.waking.Lock()
	defer o.waking.Unlock()
	now, what := o.now(), store.Woken(seat)
	note := o.store.Notes(ctx, what)[what]
	wakes = wakesOf(note, policy.WakesPerHour, now)
	if wakes.Count == 0 {
		note = store.Noted{What: what, At: now}
	}
	_, tags, _ := strings.Cut(note.Text, " ")
	allowed := wakes.PausedUntil.IsZero()
	if !allowed {
		tags, allowed = chargeUrgent(tags, in.UrgentFrom)
	}
	if !allowed {
		refused := refusal.RateLimited.New("%s has been woken %d times in an hour (wakes_per_hour), and is not again before %s",
			seat, wakes.Count, when.Stamp(wakes.PausedUntil))
		refused.RetryAfter = int(wakes.PausedUntil.Sub(now) / time.Second)
		return wakes, refused
	}
	note.Text = strings.Join(append([]string{strconv.FormatInt(wakes.Count+1, 10)}, strings.Fields(tags)...), " ")
	if err := o.store.PutNotes(ctx, note); err != nil { // a full disk must not keep an agent from its mail
		o.config.Log.Warn("could not count a wake", "error", err)
	}
	return wakesOf(note, policy.WakesPerHour, now), nil
}
