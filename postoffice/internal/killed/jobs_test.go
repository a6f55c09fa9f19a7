//go:build unix

package killed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func TestEachJobIsCompletedOnceThoughWorkersAndTheDaemonAreKilled(t *testing.T) {
	t.Run("files", func(t *testing.T) { completeEachOnce(t, "") })
	t.Run("PostgreSQL", func(t *testing.T) { completeEachOnce(t, pgrig.Shared(t).Empty(t)) })
}

func completeEachOnce(t *testing.T, database string) {
	workers, count, seed := 20, testrig.Scale(1000, 5000), testrig.Seed(t)
	if testing.Short() {
		workers, count = 6, 150
	}
	r := newRun(t, database, workers, seed)
	added := r.work(count, seed)
	if t.Failed() {
		t.FailNow()
	}
	testrig.Must(t, r.daemon.restart(t.Context())) // so that what is read has outlived a daemon
	ended := r.ended(added)

	steps, drawn := r.recorded()
	testrig.Equal(t, "kinds of fault", len(drawn), 4)
	h := newHistory(steps, added)
	leases := map[int64]int{}
	for _, job := range ended {
		leases[job.Lease]++
		if err := linearize(h[job.ID]); err != nil {
			t.Fatalf("%s: %v", job.Topic, err)
		}
	}
	compared, err := h.checkOrder(added)
	testrig.Must(t, err)
	h.rejectLies(t, added)
	r.checkResults(ended)
	unanswered := len(slices.DeleteFunc(slices.Clone(steps), step.answered))
	t.Logf("%d steps, %d of them unanswered; %v; jobs by their last lease: %v; %d comparisons of order",
		len(steps), unanswered, drawn, leases, compared)
}

// work returns the jobs in the order that they were added, once none is unfinished.
// A quarter are there before the workers start, so that they have a choice.
func (r *run) work(count int, seed uint64) (added []postoffice.Job) {
	var running sync.WaitGroup
	defer running.Wait()
	defer r.stop()
	dice := rand.New(rand.NewPCG(seed, 1))
	author := r.client(relay{run: r, seat: lead, faulty: true})
	allAdded, reaped := make(chan struct{}), make(chan struct{})
	running.Go(func() {
		defer close(reaped)
		r.must(r.reap(allAdded))
	})
	for len(added) < count && r.ctx.Err() == nil {
		if len(added) == count/4 {
			r.mu.Lock()
			r.faults = shuffledFaults(count, r.dice)
			r.mu.Unlock()
			for _, w := range r.workers {
				running.Go(func() { r.must(w.keepAlive(r.ctx)) })
			}
		}
		added = append(added, r.add(author, nextJob(added, dice)))
	}
	close(allAdded)
	<-reaped
	return added
}

// nextJob is urgent one time in eight, and one time in four comes after up to three of the last fifty.
func nextJob(earlier []postoffice.Job, dice *rand.Rand) client.NewJob {
	topic := fmt.Sprint("job-", len(earlier))
	n := client.NewJob{To: list, Topic: topic, Key: topic, Text: []byte(textOf(topic)), Urgent: dice.IntN(8) == 0}
	if len(earlier) > 0 && dice.IntN(4) == 0 {
		for range 1 + dice.IntN(3) {
			n.After = append(n.After, earlier[len(earlier)-1-dice.IntN(min(50, len(earlier)))].ID.Hex())
		}
	}
	return n
}

func (r *run) add(author *client.Client, n client.NewJob) (job postoffice.Job) {
	s := step{verb: adds, seat: lead, call: time.Now()}
	r.must(insist(r.ctx, func() (err error) {
		job, err = author.Team("").AddJob(r.ctx, n)
		return err
	}))
	if job.Urgent != n.Urgent || len(job.After) != len(slices.Compact(slices.Sorted(slices.Values(n.After)))) {
		r.must(fmt.Errorf("%+v was added as %+v", n, job))
	}
	s.job, s.saw, s.answer = job.ID, job, time.Now()
	r.record(s)
	s.verb = sees
	r.record(s)
	return job
}

// look lists jobs as the operator, and records what it sees of them.
func (r *run) look(q postoffice.JobQuery) (jobs []postoffice.Job, err error) {
	ctx := r.t.Context()
	err = insist(ctx, func() error {
		call := time.Now()
		page, err := r.as[""].Jobs(ctx, q)
		answer := time.Now()
		for _, job := range page.Items {
			r.record(step{verb: sees, job: job.ID, saw: job, call: call, answer: answer})
		}
		jobs = page.Items
		return err
	})
	return jobs, err
}

// reap cuts short each lease that it sees twice, until all jobs have ended. Its worker is dead, was never told of
// it, or is slow. A job's last lease may not run out, so there it stands in for the worker, and races a slow one.
func (r *run) reap(allAdded <-chan struct{}) error {
	const every = 300 * time.Millisecond
	for seen := map[client.Lease]bool{}; r.ctx.Err() == nil; time.Sleep(every) {
		taken, err := r.look(postoffice.JobQuery{State: postoffice.Taken, Limit: postoffice.MaxRows})
		for _, job := range taken {
			lease := client.Lease{Job: job.ID.Hex(), Number: job.Lease}
			switch {
			case err != nil, !seen[lease], time.Until(job.LeaseUntil) < longLease/2:
			case job.Lease < postoffice.MaxDeaths:
				err = renew(r.ctx, r.as[job.Worker], lease, briefLease)
			default:
				err = finish(r.ctx, r.as[job.Worker], lease, job.Topic)
			}
			seen[lease] = true
		}
		if err != nil {
			return err
		}
		select {
		case <-allAdded:
			left, err := r.look(postoffice.JobQuery{Unfinished: true, Limit: 1})
			if err != nil || len(left) == 0 {
				return err
			}
		default:
		}
	}
	return nil
}

// haunt tries to finish a job that has just been taken again: under its last lease, and as another seat.
func (r *run) haunt(job postoffice.Job) {
	other := r.seats[(slices.Index(r.seats, job.Worker)+1)%len(r.seats)]
	r.must(finish(r.ctx, r.as[job.Worker], client.Lease{Job: job.ID.Hex(), Number: job.Lease - 1}, job.Topic))
	r.must(finish(r.ctx, r.as[other], client.Lease{Job: job.ID.Hex(), Number: job.Lease}, job.Topic))
}

// ended demands that the office has the jobs that were added and no others, and that all are done.
func (r *run) ended(added []postoffice.Job) []postoffice.Job {
	jobs, err := r.look(postoffice.JobQuery{Limit: postoffice.MaxRows})
	testrig.Must(r.t, err)
	testrig.Equal(r.t, "jobs", len(jobs), len(added))
	for _, job := range jobs {
		testrig.Equal(r.t, job.Topic, job.State, postoffice.Done)
	}
	return jobs
}

// checkResults demands that the lead's mail is one result for each job, written under the lease that finished it.
func (r *run) checkResults(jobs []postoffice.Job) {
	t, ctx := r.t, r.t.Context()
	page, err := r.as[lead].Scan(ctx, postoffice.Query{State: postoffice.AnyState, Limit: postoffice.MaxRows})
	testrig.Must(t, err)
	testrig.Equal(t, "the lead's mail", len(page.Items), len(jobs))
	results := map[envelope.Ref]postoffice.Item{}
	for _, item := range page.Items {
		results[item.Ref] = item
	}
	for _, job := range jobs {
		result := results[envelope.Ref(job.ID.String())]
		testrig.Equal(t, "the result of "+job.Topic, result.ID, job.Result)
		testrig.Equal(t, "its sender", result.From, job.Worker)
		opened, err := r.as[lead].Peek(ctx, result.ID.Hex())
		testrig.Must(t, err)
		testrig.Equal(t, "its text", string(opened.Payload), resultOf(job.Topic, job.Lease))
	}
	report, err := r.as[""].Check(ctx, false)
	testrig.Must(t, err)
	testrig.Equal(t, "what check finds", fmt.Sprint(report.Problems), "[]")
}
