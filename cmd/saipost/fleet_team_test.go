package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// drain takes and finishes jobs until none is open, and returns their ids.
func drain(t *testing.T, worker *client.Client) (done []envelope.Hash, err error) {
	for {
		taken, err := worker.TakeJob(t.Context(), 0, 0)
		if err != nil || taken == nil {
			return done, err
		}
		done = append(done, taken.ID)
		_, err = worker.FinishJob(t.Context(), taken.Held(), client.Result{Text: taken.Payload})
		if err != nil {
			return done, err
		}
	}
}

func (f *fleet) handsOutJobsOnce() {
	const jobs = 40
	t, ctx := f.t, f.t.Context()
	members := []string{"w1", "w2", "w3"}
	_, err := f.as("", 0).Team("").ChangeList(ctx, "crew", postoffice.ListChange{Add: members})
	testrig.Must(t, err)
	authors := []*client.Client{f.as("alice", 0), f.as("alice", 1)}
	testrig.Must(t, errors.Join(f.both(func(i int) error {
		for n := range jobs / 2 {
			job := client.NewJob{To: "@crew", Topic: "shared", Text: fmt.Append(nil, "job ", i, n)}
			_, err := authors[i].Team("").AddJob(ctx, job)
			if err != nil {
				return err
			}
		}
		return nil
	})...))

	var group sync.WaitGroup
	done, errs := make([][]envelope.Hash, 2*len(members)), make([]error, 2*len(members))
	for i := range done { // each seat works at both daemons
		worker := f.as(members[i/2], i)
		group.Go(func() { done[i], errs[i] = drain(t, worker) })
	}
	group.Wait()
	testrig.Must(t, errors.Join(errs...))
	takes, distinct := slices.Concat(done...), map[envelope.Hash]bool{}
	for _, id := range takes {
		distinct[id] = true
	}
	testrig.Equal(t, "takes", len(takes), jobs)
	testrig.Equal(t, "jobs that were taken", len(distinct), jobs)
	results, err := authors[1].Scan(ctx, postoffice.Query{Topic: "shared"})
	testrig.Must(t, err)
	testrig.Equal(t, "results", len(results.Items), jobs)
}

func (f *fleet) sharesLeases() {
	t, ctx := f.t, f.t.Context()
	_, err := f.as("alice", 0).Team("").AddJob(ctx, client.NewJob{To: "w1", Text: []byte("work")})
	testrig.Must(t, err)
	here, there := f.as("w1", 0), f.as("w1", 1)
	first, err := here.TakeJob(ctx, time.Second, 0)
	testrig.Must(t, err)
	second, err := there.TakeJob(ctx, 0, time.Minute)
	testrig.Must(t, err)
	if first == nil || second == nil {
		t.Fatal("a worker was given no job")
	}
	testrig.Equal(t, "the lease after one ran out", second.Lease, 2)
	_, err = here.FinishJob(ctx, first.Held(), client.Result{})
	testrig.Refused(t, err, refusal.StaleLease)
	_, err = here.FinishJob(ctx, second.Held(), client.Result{})
	testrig.Must(t, err)
}

func (f *fleet) letsOneSeatReserve() {
	t, ctx := f.t, f.t.Context()
	seats := []*client.Client{f.as("w1", 0), f.as("w2", 1)}
	for round := range 20 {
		reserve := func(i int) error { // the two paths overlap, and differ
			path := postoffice.Path{Project: "shop", Pattern: fmt.Sprint(round, []string{"/", "/main.go"}[i])}
			_, err := seats[i].Reserve(ctx, postoffice.Reserving{Paths: []postoffice.Path{path}}, 0)
			return err
		}
		errs := f.both(reserve)
		winner := slices.Index(errs, nil)
		if winner < 0 {
			t.Fatal("neither has the path:", errs)
		}
		testrig.Refused(t, errs[1-winner], refusal.Reserved)
		_, err := seats[winner].Release(ctx, postoffice.Releasing{All: true})
		testrig.Must(t, err)
		testrig.Must(t, reserve(1-winner))
	}
}
