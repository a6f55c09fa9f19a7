package office

import (
	"errors"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// sweepsInPassing returns how many messages a command's sweep expired, or -1 if the clock's guard refused it.
func (r *rig) sweepsInPassing() int64 {
	r.t.Helper()
	report, err := r.SweepInPassing(r.t.Context(), time.Minute)
	if errors.Is(err, refusal.ClockLeapt) {
		return -1
	}
	testrig.Must(r.t, err)
	return report.Expired
}

func (r *rig) admitsToAHold(want bool) {
	r.t.Helper()
	status, err := r.Status(r.t.Context(), Operator())
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "status tells of a hold", status.Sweeping.Stopped != nil, want)
	testrig.Equal(r.t, "health fails", r.SweepFault(r.t.Context()) != nil, want)
}

func TestAnOfficeSweepsByItself(t *testing.T) {
	const day = when.Day
	for name, story := range map[string]func(*rig){
		"once an hour": func(r *rig) {
			r.post("0H")
			testrig.Equal(r.t, "at first", r.sweepsInPassing(), 1)
			r.post("0H")
			r.pass(time.Hour - time.Second)
			testrig.Equal(r.t, "within the hour", r.sweepsInPassing(), 0)
			r.pass(time.Second)
			testrig.Equal(r.t, "after it", r.sweepsInPassing(), 1)
		},
		"after a long idle time, once it has seen a TTL go by": func(r *rig) {
			r.post("")
			r.pass(90 * day)
			for range 14 {
				r.admitsToAHold(true)
				testrig.Equal(r.t, "during the hold", r.sweepsInPassing(), -1)
				r.pass(day)
			}
			testrig.Equal(r.t, "after it", r.sweepsInPassing(), 1)
			r.admitsToAHold(false)
			r.post("")
			r.pass(90 * day)
			testrig.Equal(r.t, "after the next gap", r.sweepsInPassing(), -1)
		},
		"also if it is used only once a year, but not after just two jumps": func(r *rig) {
			r.post("")
			for _, want := range []int64{-1, -1, 1} {
				r.pass(year)
				testrig.Equal(r.t, "expired", r.sweepsInPassing(), want)
			}
		},
		"a jump late in the hold spares the mail that came during it": func(r *rig) {
			r.post("")
			r.pass(9 * day)
			for range 7 {
				r.pass(day)
				testrig.Equal(r.t, "during the hold", r.sweepsInPassing(), -1)
			}
			r.post("")
			r.pass(year)
			testrig.Equal(r.t, "the mail from before the first gap", r.sweepsInPassing(), 1)
			for range 5 {
				r.pass(day)
				testrig.Equal(r.t, "during the next hold", r.sweepsInPassing(), -1)
			}
			r.pass(day)
			testrig.Equal(r.t, "after as long as one jump leaves any mail", r.sweepsInPassing(), 1)
		},
		"not directly after it was put off": func(r *rig) {
			r.post("0H")
			r.PutOffSweep(r.t.Context())
			r.pass(time.Hour - time.Second)
			testrig.Equal(r.t, "a daemon waits", r.SweepIsPutOff(r.t.Context(), time.Hour), true)
			testrig.Equal(r.t, "within the hour", r.sweepsInPassing(), 0)
			r.pass(time.Second)
			testrig.Equal(r.t, "a daemon waits", r.SweepIsPutOff(r.t.Context(), time.Hour), false)
			testrig.Equal(r.t, "after it", r.sweepsInPassing(), 1)
		},
		"a clock that is put right leaves no credit for the next jump": func(r *rig) {
			r.post("")
			for range 3 {
				r.clock = start.Add(year)
				for range 10 {
					testrig.Equal(r.t, "under the wrong clock", r.sweepsInPassing(), -1)
					r.pass(day)
				}
				r.clock = start.Add(day)
				testrig.Equal(r.t, "under the right one", r.sweepsInPassing(), 0)
				r.sweep(Operator())
				r.admitsToAHold(false)
			}
		},
		"in turns, if time is short": func(r *rig) {
			var due []store.Carried
			for i := range 1200 {
				m := store.Message{ID: envelope.Hash{byte(i), byte(i >> 8), 1}, ReceivedAt: r.clock, Size: 1}
				m.From, m.To, m.TTL = "alice", "bob", "0H"
				due = append(due, store.Carried{Message: m, Container: []byte{1}})
			}
			testrig.Must(r.t, errOf(r.mail.Load(r.t.Context(), due)))
			for _, want := range []int64{512, 512, 176} {
				report, err := r.SweepInPassing(r.t.Context(), time.Nanosecond)
				testrig.Must(r.t, err)
				testrig.Equal(r.t, "expired", report.Expired, want)
				testrig.Equal(r.t, "problems", len(report.Problems), 0)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "alice", "bob")
			testrig.Must(t, r.store.StartSweeping(t.Context()))
			story(r)
		})
	}
}

func TestAnOlderOfficeSweepsOnlyOnceItIsSetTo(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.post("0H")
	testrig.Must(t, r.FoundSweeping(t.Context())) // as init does where FORMAT was lost
	r.pass(when.Day)
	testrig.Equal(t, "expired", r.sweepsInPassing(), 0)
	status, err := r.Status(t.Context(), Operator())
	testrig.Must(t, err)
	testrig.Equal(t, "its status", status.Sweeping, postoffice.Sweeping{})

	policy := DefaultPolicy()
	policy.SweepEvery = new(time.Hour)
	r.config.Policy = func() (Policy, error) { return policy, nil }
	testrig.Equal(t, "expired", r.sweepsInPassing(), 1)
}
