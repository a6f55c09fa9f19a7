package office

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (r *rig) presenceAt(o *Office, c Caller, seat string) postoffice.SeatPresence {
	r.t.Helper()
	who, err := o.Who(r.t.Context(), c, op.PresenceFilter{SeatFilter: op.SeatFilter{Names: []string{seat}}})
	testrig.Must(r.t, err)
	return who.Seats[0]
}

func TestASeatGoesAwayAndItsSendersAreTold(t *testing.T) {
	r := newRig(t, "alice", "bob")
	letter := envelope.Header{From: "alice", To: "bob", Kind: envelope.Question, Topic: "ci"}
	later := func() *Office { return New(r.config) } // another process
	states := func() string {
		return fmt.Sprintf("%s, %s", r.presenceAt(later(), alice, "bob").Presence, later().Deliver(t.Context(), seal(t, letter)).Presence)
	}
	testrig.Equal(t, "at first", states(), "never, never")
	r.see(t.Context(), bob)
	testrig.Equal(t, "after a request", states(), "active, ")
	r.clock = start.Add(activeFor)
	testrig.Equal(t, "after a while", states(), "away, ")
	r.clock = start.Add(absentAfter)
	testrig.Equal(t, "after long", states(), "away, away")

	container := seal(t, letter)
	testrig.Equal(t, "last seen", r.Deliver(t.Context(), container).LastSeen, start)
	testrig.Equal(t, "to whoever repeats it", r.Deliver(t.Context(), container).Sighting, postoffice.Sighting{})
	r.clock = r.clock.Add(time.Second)
	later().see(t.Context(), bob)
	testrig.Equal(t, "once another process has seen it", r.Deliver(t.Context(), seal(t, letter)).Presence, "")

	r.store.Note(t.Context(), store.Scanned("alice"), start)
	testrig.Equal(t, "with only a scan noted", r.presenceAt(later(), bob, "alice").LastSeen, start)
}

func TestAWaitAtADaemonThatDiedRunsOut(t *testing.T) {
	r := newRig(t, "alice", "bob")
	r.config.Database = "shared"
	published := map[string]time.Time{}
	r.publish(map[string]int{"bob": 1}, published)
	other := New(r.config)
	testrig.Equal(t, "at another", r.presenceAt(other, alice, "bob").Presence, postoffice.Waiting)
	r.clock = start.Add(renewAfter)
	r.publish(map[string]int{"bob": 1}, published)
	r.clock = start.Add(publishedFor)
	testrig.Equal(t, "renewed", r.presenceAt(other, alice, "bob").Presence, postoffice.Waiting)
	r.clock = r.clock.Add(renewAfter)
	testrig.Equal(t, "not renewed", r.presenceAt(other, alice, "bob").Presence != postoffice.Waiting, true)
}

func TestASeatWaitsUntilItsLastWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which also demands that the publishing ends
		r := newRig(t, "alice", "bob")
		r.config.Database = "shared"
		elsewhere := func() postoffice.Presence {
			time.Sleep(3 * publishEvery)
			return r.presenceAt(New(r.config), alice, "bob").Presence
		}
		first, second := r.BeginWait(bob), r.BeginWait(bob)
		first()
		testrig.Equal(t, "with one left", elsewhere(), postoffice.Waiting)
		second()
		testrig.Equal(t, "with none", elsewhere(), postoffice.Active)
	})
}

func TestALineIsInertAndStaysInItsProject(t *testing.T) {
	r := newRig(t, "alice", "bob")
	set := func(line string) error {
		return errOf(r.SetDoing(t.Context(), bob, op.Doing{Seat: "bob", Doing: line}))
	}
	testrig.Must(t, set(" one\r\ntwo \x1b[2J\u202e"))
	testrig.Equal(t, "the line", r.presenceAt(r.Office, alice, "bob").Doing, `one two \x1b[2J\u{202e}`)
	testrig.Refused(t, set("using ghp_"+strings.Repeat("a1B2c3D4e5F6", 3)), refusal.SecretFound)
	longest := strings.Repeat("😀", maxDoing)
	testrig.Must(t, set(longest))

	project := roster.Placing{Project: "shop"}
	testrig.Must(t, errOf(r.Place(t.Context(), Operator(), op.Placing{Seat: "bob", Placing: project})))
	testrig.Equal(t, "outside its project", r.presenceAt(r.Office, alice, "bob").Doing, "")
	testrig.Equal(t, "to the operator", r.presenceAt(r.Office, Operator(), "bob").Doing, longest)
}

func TestASeatIsWokenAHundredTimesAnHour(t *testing.T) {
	r := newRig(t, "alice", "bob")
	wake := func(c Caller) error {
		return errOf(New(r.config).SpendWake(t.Context(), c, op.Wake{Seat: op.SeatName(c.seat)}))
	}
	first := start.Add(59 * time.Minute) // the turn of the clock's hour refills nothing
	for i := range 100 {
		r.clock = first.Add(time.Duration(i) * time.Second)
		testrig.Must(t, wake(bob))
	}
	testrig.Refused(t, wake(bob), refusal.RateLimited)
	testrig.Must(t, wake(alice))
	status, err := r.Status(t.Context(), bob)
	testrig.Must(t, err)
	testrig.Equal(t, "status", status.Seats[0].Wakes, postoffice.Wakes{Count: 100, PausedUntil: first.Add(time.Hour)})

	r.clock = first.Add(time.Hour - time.Second)
	testrig.Refused(t, wake(bob), refusal.RateLimited)
	r.clock = first.Add(time.Hour)
	testrig.Must(t, wake(bob))
}

func TestUrgentMailWakesAPausedSeatAFewTimesForEachSender(t *testing.T) {
	r := newRig(t, "alice", "bob")
	granted := func(tries int, urgentFrom ...string) (count int) {
		for range tries {
			_, err := r.SpendWake(t.Context(), bob, op.Wake{Seat: "bob", UrgentFrom: urgentFrom})
			if err == nil {
				count++
			} else {
				testrig.Refused(t, err, refusal.RateLimited)
			}
		}
		return count
	}
	for range 2 {
		testrig.Equal(t, "a loop of urgent mail", granted(200, "alice"), 103)
		testrig.Equal(t, "ordinary mail", granted(1), 0)
		testrig.Equal(t, "a seat outside the loop", granted(10, "alice", "lead"), 3)
		crowd := 0
		for i := range 200 {
			crowd += granted(1, strings.Repeat("w", i+1))
		}
		testrig.Equal(t, "all other senders", crowd, 94)
		r.clock = r.clock.Add(time.Hour)
	}
}

func TestABacklogOfJobsIsToldOnce(t *testing.T) {
	old := postoffice.Job{ID: envelope.Hash{1}, AddedAt: start}
	changed := func(change func(*postoffice.Job)) postoffice.Job {
		job := old
		change(&job)
		return job
	}
	named := parseTold(told{mail: "00", jobs: []string{jobTag(old)}}.String())
	backlog := parseTold(told{mail: "00", backlog: start.Unix() + 1, jobs: []string{"another"}}.String())
	for name, c := range map[string]struct {
		told
		job postoffice.Job
		has bool
	}{
		"named":                 {named, old, true},
		"named, and then freed": {named, changed(func(j *postoffice.Job) { j.Lease = 1 }), false},
		"not named":             {named, changed(func(j *postoffice.Job) { j.ID[0] = 2 }), false},
		"in the backlog":        {backlog, old, true},
		"added since":           {backlog, changed(func(j *postoffice.Job) { j.AddedAt = start.Add(time.Second) }), false},
		"perhaps blocked then":  {backlog, changed(func(j *postoffice.Job) { j.After = []envelope.Hash{{3}} }), false},
		"urgent":                {backlog, changed(func(j *postoffice.Job) { j.Urgent = true }), false},
	} {
		testrig.Equal(t, name, c.told.has(c.job), c.has)
	}
}

func TestNewsHasTheStopBehindAFlood(t *testing.T) {
	r := newRig(t, "alice", "bob")
	var flood [][]byte
	for range newsMail + 1 {
		flood = append(flood, seal(t, envelope.Header{From: "alice", To: "bob", Kind: envelope.Warning, Topic: "ci"}))
	}
	r.DeliverEach(t.Context(), flood)
	stop := r.send("alice", "bob", envelope.Question, urgentCI, "")
	news, err := r.News(t.Context(), bob, op.NewsQuery{Seat: "bob"}, nil)
	testrig.Must(t, err)
	testrig.Equal(t, "first", news.Mail[0].ID.String(), stop)
	testrig.Equal(t, "counts", fmt.Sprint(len(news.Mail), news.MoreMail, news.Unread), "500 true 502")
	news, err = r.News(t.Context(), bob, op.NewsQuery{Seat: "bob", Cursor: news.Cursor}, nil)
	testrig.Must(t, err)
	testrig.Equal(t, "that stood for the rest", news.Empty(), true)
}

func TestNewsHasHeldMailOnlyIfItIsLeftUnread(t *testing.T) {
	r := newRig(t, "alice", "bob")
	cursor := ""
	told := func() string {
		news, err := r.News(t.Context(), bob, op.NewsQuery{Seat: "bob", Cursor: cursor}, nil)
		testrig.Must(t, err)
		cursor = news.Cursor
		return strings.Join(idTexts(news.Mail), " ")
	}
	plain := r.send("alice", "bob", envelope.Question, "ci", "")
	stop := r.send("alice", "bob", envelope.Question, urgentCI, "")
	testrig.Must(t, errOf(r.HoldNext(t.Context(), bob, op.Next{Reader: strings.Repeat("r", 16)})))
	testrig.Equal(t, "while a reader holds the urgent one", told(), plain)
	r.clock = start.Add(op.HoldSpan)
	testrig.Equal(t, "once that reader has died", told(), stop)
	testrig.Equal(t, "after that", told(), "")
}
