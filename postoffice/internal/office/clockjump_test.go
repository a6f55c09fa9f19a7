package office

import (
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const year = 365 * when.Day

func (r *rig) pass(span time.Duration) { r.clock = r.clock.Add(span) }

func (r *rig) post(ttl envelope.TTL) string {
	return r.send("alice", "bob", envelope.Warning, "ci", ttl)
}

func (r *rig) expires(want int64) {
	r.t.Helper()
	testrig.Equal(r.t, "expired", r.sweep(Operator()).Expired, want)
}

func (r *rig) expiresOnSchedule(period time.Duration, want int64) {
	r.t.Helper()
	report, err := r.SweepOnSchedule(r.t.Context(), period)
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "expired", report.Expired, want)
}

// refusesSweeps demands that nobody's sweep runs, and that none changes a message. It returns the refusal's words.
func (r *rig) refusesSweeps() (said string) {
	r.t.Helper()
	before := r.scan(Operator(), postoffice.Query{State: postoffice.Expired})
	for _, c := range []Caller{alice, bob, Operator(), Operator()} {
		_, err := r.Sweep(r.t.Context(), c, postoffice.Sweep{})
		testrig.Refused(r.t, err, refusal.ClockLeapt)
		said = err.Error()
	}
	testrig.Equal(r.t, "tombstones", len(r.scan(Operator(), postoffice.Query{State: postoffice.Expired}).Items), len(before.Items))
	return said
}

func (r *rig) importOld(age time.Duration) {
	container := seal(r.t, envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci"})
	parsed, err := envelope.Parse(container)
	testrig.Must(r.t, err)
	moved := mail.Moved{ID: parsed.ID(), Header: parsed.Header(), ReceivedAt: r.clock.Add(-age), Container: container}
	testrig.Must(r.t, errOf(r.Import(r.t.Context(), Operator(), mail.Transfer{Messages: []mail.Moved{moved}})))
}

func TestSweepsUnderAClockThatJumps(t *testing.T) {
	const day = when.Day
	for name, story := range map[string]func(*rig){
		"nothing done under the jumped clock disarms the guard": func(r *rig) {
			id := r.post("")
			r.pass(year)
			r.refusesSweeps()
			r.post("")
			r.scan(bob, postoffice.Query{})
			r.enrol("carol", signingKey("carol").Public(), sealingKey("carol"))
			r.importOld(day)
			testrig.Must(r.t, errOf(r.MarkRead(r.t.Context(), bob, op.Message{ID: op.ID(id)})))
			testrig.Must(r.t, errOf(r.Check(r.t.Context(), Operator(), true)))
			r.Office = New(r.config)
			for range 30 {
				r.refusesSweeps()
				r.pass(day)
				r.post("")
			}
		},
		"nor does a flood of mail": func(r *rig) {
			r.post("")
			r.pass(year)
			var flood []mail.Imported
			for i := range 2*readingEveryMail + 1 {
				m := store.Message{ID: envelope.Hash{1, byte(i), byte(i >> 8)}, ReceivedAt: r.clock, ExpiredAt: r.clock}
				m.From, m.To = "alice", "bob"
				flood = append(flood, mail.Imported{Message: m})
			}
			testrig.Must(r.t, errOf(r.mail.Import(r.t.Context(), flood)))
			r.refusesSweeps()
		},
		"an office that was off needs one command, from the operator": func(r *rig) {
			r.post("")
			kept := r.post("")
			testrig.Must(r.t, errOf(r.Keep(r.t.Context(), bob, op.Keep{ID: op.ID(kept), Until: start.Add(year)})))
			r.pass(90 * day)
			said := r.refusesSweeps()
			for _, want := range []string{"the 90d from 2026-03-01T09:00:00Z to 2026-05-30T09:00:00Z", "saipost sweep --clock-is-right"} {
				testrig.Equal(r.t, said+" has "+want, strings.Contains(said, want), true)
			}
			testrig.Refused(r.t, errOf(r.Sweep(r.t.Context(), bob, postoffice.Sweep{ClockIsRight: true})), refusal.Forbidden)
			for _, preview := range []postoffice.Sweep{{DryRun: true}, {DryRun: true, At: start.Add(20 * day)}, {DryRun: true, ClockIsRight: true}} {
				report, err := r.Sweep(r.t.Context(), Operator(), preview)
				testrig.Must(r.t, err)
				testrig.Equal(r.t, "previewed", report.Expired, 1)
				r.refusesSweeps()
			}
			report, err := r.Sweep(r.t.Context(), Operator(), postoffice.Sweep{ClockIsRight: true})
			testrig.Must(r.t, err)
			testrig.Equal(r.t, "expired", report.Expired, 1)
			r.expires(0)
			r.pass(year)
			r.refusesSweeps()
		},
		"a clock that is put right needs none, and mail dated ahead stays": func(r *rig) {
			r.post("")
			r.pass(year)
			ahead := r.post("")
			r.refusesSweeps()
			r.clock = start.Add(7 * day)
			r.expires(0)
			r.pass(7 * day)
			r.expires(1)
			left := r.scan(bob, postoffice.Query{}).Items[0]
			testrig.Equal(r.t, "left", left.ID.String(), ahead)
			testrig.Equal(r.t, "due", left.ExpiresAt, start.Add(year+14*day))
		},
		"the limit is to the second": func(r *rig) {
			r.post("1H")
			r.pass(8*day + time.Second)
			r.refusesSweeps()
			r.pass(-time.Second)
			r.expires(1)
		},
		"weekly sweeps of an idle office go on": func(r *rig) {
			testrig.Must(r.t, errOf(r.Keep(r.t.Context(), bob, op.Keep{ID: op.ID(r.post("")), Until: start.Add(year)})))
			for week := 1; week <= 120; week++ {
				r.pass(7*day + time.Hour)
				r.expires(map[int]int64{52: 1}[week])
			}
		},
		"under the shortest TTL a daemon refuses a jump that would expire all": func(r *rig) {
			r.change(bob, postoffice.SettingsChange{TTLSeconds: new(int64(7 * day / time.Second))})
			r.post("")
			for _, jump := range []time.Duration{6*day + time.Second, 7 * day, 8 * day} {
				r.clock = start.Add(jump)
				testrig.Refused(r.t, errOf(r.SweepOnSchedule(r.t.Context(), time.Hour)), refusal.ClockLeapt)
			}
			r.clock = start.Add(6 * day)
			r.expiresOnSchedule(time.Hour, 0)
			r.pass(day)
			r.expiresOnSchedule(time.Hour, 1)
		},
		"under the default TTL a daemon may be off for a week": func(r *rig) {
			r.post("")
			r.pass(8 * day)
			r.expiresOnSchedule(time.Hour, 0)
		},
		"a missed weekly sweep needs one command, even under the shortest TTL": func(r *rig) {
			r.change(bob, postoffice.SettingsChange{TTLSeconds: new(int64(7 * day / time.Second))})
			testrig.Must(r.t, errOf(r.Keep(r.t.Context(), bob, op.Keep{ID: op.ID(r.post("")), Until: start.Add(year)})))
			r.pass(14 * day)
			r.refusesSweeps()
			testrig.Must(r.t, errOf(r.Sweep(r.t.Context(), Operator(), postoffice.Sweep{ClockIsRight: true})))
			for range 10 {
				r.post("")
				r.pass(7*day + time.Hour)
				r.expires(1)
				r.pass(7*day + time.Hour)
				r.expiresOnSchedule(7*day, 0)
			}
		},
		"hourly sweeps add two commits a day": func(r *rig) {
			r.post("")
			commits := func() int64 {
				audit, err := r.store.Check(r.t.Context(), false)
				testrig.Must(r.t, err)
				return audit.Commits
			}
			before := commits()
			for range 48 {
				r.pass(time.Hour)
				r.expires(0)
			}
			testrig.Equal(r.t, "commits", commits()-before, 4)
		},
		"deliveries show that time has passed": func(r *rig) {
			for range 10 {
				r.post("")
				r.pass(5 * day)
			}
			r.expires(8)
		},
		"a gap with no live mail before it is no matter": func(r *rig) {
			r.post("0H")
			r.expires(1)
			r.pass(year)
			r.post("0H")
			r.expires(1)
		},
		"a jump that passed in an empty office does not excuse the next": func(r *rig) {
			r.pass(year)
			r.expires(0)
			r.clock = start
			r.post("")
			r.pass(year)
			r.refusesSweeps()
		},
		"old imported mail goes at once": func(r *rig) {
			r.importOld(year)
			r.expires(1)
		},
		"imported mail is guarded too": func(r *rig) {
			r.importOld(day)
			r.pass(year)
			r.refusesSweeps()
			r.post("")
			r.refusesSweeps()
		},
		"mail dated by a clock that was far behind is guarded": func(r *rig) {
			for _, sweptMeanwhile := range []bool{false, true} {
				r.post("")
				r.expires(0)
				r.pass(-20 * day)
				if r.post(""); sweptMeanwhile {
					r.expires(0)
				}
				r.pass(20 * day)
				r.refusesSweeps()
				testrig.Must(r.t, errOf(r.Sweep(r.t.Context(), Operator(), postoffice.Sweep{ClockIsRight: true})))
			}
		},
	} {
		t.Run(name, func(t *testing.T) { story(newRig(t, "alice", "bob")) })
	}
}
