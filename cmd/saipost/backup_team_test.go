package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// The steps of one job, which is then followed by another.
const (
	jobAdded = iota
	jobTaken
	jobReserved
	jobFinished
	stepsOfAJob
)

// jobLoop is a seat that gives itself jobs through a list. What its office holds follows from the count of its steps.
type jobLoop struct {
	*client.Client
	steps int
	lease client.Lease
}

func newJobLoop(t *testing.T, home string) *jobLoop {
	c, err := client.New(client.Options{Home: home, Seat: "alice", State: t.TempDir()})
	testrig.Must(t, err)
	t.Cleanup(c.Close)
	return &jobLoop{Client: c}
}

func (l *jobLoop) step(ctx context.Context) (err error) {
	switch l.steps % stepsOfAJob {
	case jobAdded:
		_, err = l.Team("").AddJob(ctx, client.NewJob{To: "@workers", Text: []byte("Go on")})
	case jobTaken:
		job, errTake := l.TakeJob(ctx, 24*time.Hour, 0)
		if job == nil || job.Lease != 1 {
			return errors.Join(errTake, errors.New("no new job was open"))
		}
		l.lease = job.Held()
	case jobReserved:
		paths := []postoffice.Path{{Project: "shop", Pattern: "src/"}}
		_, err = l.Reserve(ctx, postoffice.Reserving{Paths: paths}, 24*time.Hour)
	case jobFinished:
		_, err = l.FinishJob(ctx, l.lease, client.Result{})
	}
	l.steps++
	return err
}

// resume counts the steps that the office holds, and demands that each is whole.
func (l *jobLoop) resume(t *testing.T) {
	ctx := t.Context()
	jobs, errJobs := l.Jobs(ctx, postoffice.JobQuery{Limit: postoffice.MaxRows})
	mail, errMail := l.Scan(ctx, postoffice.Query{Limit: postoffice.MaxRows})
	reserved, err := l.Reservations(ctx, postoffice.PathQuery{})
	testrig.Must(t, errors.Join(errJobs, errMail, err))
	results, held := map[string]bool{}, 0
	for _, item := range mail.Items {
		results[string(item.Ref)+item.ID.String()] = true
	}
	l.steps = len(reserved)
	for _, job := range jobs.Items {
		result := job.ID.String() + job.Result.String()
		testrig.Equal(t, "a job that is "+string(job.State)+" has its result", results[result], job.State.Ended())
		delete(results, result)
		l.steps += map[postoffice.JobState]int{postoffice.Open: 1, postoffice.Taken: 2, postoffice.Done: 4}[job.State]
		if job.State == postoffice.Taken {
			l.lease = client.Lease{Job: job.ID.Hex(), Number: job.Lease}
			held++
		}
	}
	testrig.Equal(t, "results of no finished job", len(results), 0)
	testrig.Equal(t, "a reservation has outlived its job", len(reserved) > held, false)
}

func TestABackupOfATeamAtWorkHasWholeStepsAndGoesOn(t *testing.T) {
	for _, way := range []string{"without a daemon", "with a daemon"} {
		t.Run(way, func(t *testing.T) {
			dir := t.TempDir()
			home := filepath.Join(dir, "office")
			run(t, home, "init", "alice")
			run(t, home, "list", "add", "workers", "alice")
			if way == "with a daemon" {
				mustStart(t, home)
			}
			live := newJobLoop(t, home)
			for round := range stepsOfAJob {
				for range round + 1 {
					testrig.Must(t, live.step(t.Context()))
				}
				file, acknowledged := filepath.Join(dir, fmt.Sprint(round, ".tar")), live.steps
				live.workDuring(t, func() { run(t, home, "backup", file) })

				run(t, file+".office", "restore", file, "--keys", filepath.Join(home, "keys"))
				restored := newJobLoop(t, file+".office")
				restored.resume(t)
				if restored.steps < acknowledged || restored.steps > live.steps {
					t.Fatalf("%d steps were restored, and not from %d to %d", restored.steps, acknowledged, live.steps)
				}
				for range stepsOfAJob {
					testrig.Must(t, restored.step(t.Context()))
				}
				taken := restored.steps
				restored.resume(t)
				testrig.Equal(t, "steps after the restore", restored.steps, taken)
			}
		})
	}
}

// workDuring makes at most 200 steps.
func (l *jobLoop) workDuring(t *testing.T, other func()) {
	over := make(chan struct{})
	defer func() { <-over }()
	go func() {
		defer close(over)
		other()
	}()
	for range 200 {
		select {
		case <-over:
			return
		case <-time.After(5 * time.Millisecond): // without a daemon, the other needs a turn at the lock
			testrig.Must(t, l.step(t.Context()))
		}
	}
}
