package atrest

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// working is an office whose journal ends in steps of jobs, with no ban after them.
type working struct {
	*sample
	start int // where in the journal the team begins
	jobs  map[string]string
	team  facts
}

const (
	mailJournal = "mail/index.jsonl"
	longLease   = 24 * time.Hour
)

func inShop(pattern string) postoffice.Reserving {
	return postoffice.Reserving{Paths: []postoffice.Path{{Project: "shop", Pattern: pattern}}}
}

// newWorking leaves build done, test taken under its second lease, ship blocked by that, and lint open after one.
func newWorking(t *testing.T) working {
	w := working{sample: &sample{dir: t.TempDir()}, jobs: map[string]string{}}
	o := &office{T: t, sample: w.sample, dir: w.dir, clients: map[string]*client.Client{}}
	ctx := t.Context()
	o.done(o.as("").Init(ctx))
	for _, seat := range seats {
		o.addSeat(seat)
	}
	w.start = len(testrig.Read(t, o.path(mailJournal)))
	o.done(o.as("alice").Team("").ChangeList(ctx, "workers", postoffice.ListChange{Add: []string{"bob", "carol"}}))
	add := func(topic string, after ...string) {
		n := client.NewJob{To: "@workers", Topic: topic, After: after, Text: []byte(topic)}
		job, err := o.as("alice").Team("").AddJob(ctx, n)
		testrig.Must(t, err)
		w.jobs[topic] = job.ID.Hex()
	}
	lose := func(topic string) {
		const brief = 100 * time.Millisecond
		o.done(o.as("bob").RenewJob(ctx, o.take("bob", topic, 1), brief))
		time.Sleep(brief)
		o.done(o.as("").Job(ctx, w.jobs[topic])) // which frees it
	}
	add("build")
	add("test", w.jobs["build"])
	add("ship", w.jobs["test"])
	o.done(o.as("bob").FinishJob(ctx, o.take("bob", "build", 1), client.Result{}))
	lose("test")
	o.take("carol", "test", 2)
	o.done(o.as("carol").Reserve(ctx, inShop("src/"), longLease))
	add("lint")
	lose("lint")
	w.team = o.observeTeam()
	return w
}

func (o *office) take(seat, topic string, lease int64) client.Lease {
	o.Helper()
	job, err := o.as(seat).TakeJob(o.Context(), longLease, 0)
	testrig.Must(o, err)
	testrig.Equal(o, topic+" is open", job != nil, true)
	testrig.Equal(o, "what was taken", fmt.Sprint(string(job.Payload), job.Lease), fmt.Sprint(topic, lease))
	return job.Held()
}

func (o *office) observeTeam() facts {
	ctx, f, operator := o.Context(), facts{}, o.as("")
	lists, err := operator.Team("").Lists(ctx)
	f["lists"] = fmt.Sprint(lists, err)
	reserved, err := operator.Reservations(ctx, postoffice.PathQuery{})
	f["reservations"] = fmt.Sprint(reserved, err)
	jobs, err := operator.Jobs(ctx, postoffice.JobQuery{})
	testrig.Must(o, err)
	for _, job := range jobs.Items {
		f["job "+job.Topic] = fmt.Sprintf("%+v", job)
	}
	results, err := o.as("alice").Scan(ctx, postoffice.Query{})
	testrig.Must(o, err)
	for _, item := range results.Items {
		f["result of "+item.Topic] += item.ID.Short()
	}
	return f
}

func (w working) mustHold(o *office, when string) {
	o.Helper()
	now := o.observeTeam()
	for _, name := range now.changed(w.team) {
		o.Fatalf("%s, %s was %q, and is %q", when, name, w.team[name], now[name])
	}
}

// goOn finishes every job, under leases whose numbers were never given before.
func (w working) goOn(o *office) {
	ctx, carol := o.Context(), o.as("carol")
	_, err := o.as("bob").Reserve(ctx, inShop("src/retry.go"), 0)
	testrig.Refused(o, err, refusal.Reserved)
	_, err = o.as("bob").FinishJob(ctx, client.Lease{Job: w.jobs["test"], Number: 1}, client.Result{})
	testrig.Refused(o, err, refusal.StaleLease)
	o.done(carol.FinishJob(ctx, client.Lease{Job: w.jobs["test"], Number: 2}, client.Result{}))
	o.done(carol.FinishJob(ctx, o.take("carol", "ship", 1), client.Result{}))
	o.done(carol.FinishJob(ctx, o.take("carol", "lint", 2), client.Result{}))
	results, err := o.as("alice").Scan(ctx, postoffice.Query{})
	testrig.Must(o, err)
	testrig.Equal(o, "results", len(results.Items), len(w.jobs))
}

func TestNoOneDamagedPlaceUndoesAStepOfAJob(t *testing.T) {
	w, turn, trials := newWorking(t), int(testrig.Seed(t)%1000), 0
	data, start := testrig.Read(t, filepath.Join(w.dir, "office", mailJournal)), w.start
	for line := range bytes.Lines(data[start:]) {
		for _, place := range places {
			turn++
			if turn%testrig.Scale(11, 1) != 0 {
				continue
			}
			name, damaged := place(bytes.Clone(data), start, start+len(line))
			trials++
			indexed, daemon := trials%2 == 0, trials%3 == 0
			t.Run(fmt.Sprintf("%s at %d/indexed=%t,daemon=%t", name, start, indexed, daemon), func(t *testing.T) {
				x := trial{office: w.copy(t), file: mailJournal, after: damaged, indexed: indexed}
				x.lay()
				if daemon {
					x.serve()
				}
				w.mustHold(x.office, "before the repair")
				x.done(x.as("").Repair(t.Context()))
				w.mustHold(x.office, "after the repair")
				w.goOn(x.office)
				x.mustBeSound()
			})
		}
		start += len(line)
	}
	t.Logf("%d trials", trials)
}
