package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// store is where an office keeps its rows.
type store string

const (
	files    store = "files"
	postgres store = "PostgreSQL"
)

const (
	lead, list = "lead", "@workers"
	topic      = "build"
	// adding is how many jobs are in flight while the queue is filled.
	adding = 32
)

// team is an office that is being served, with a lead and a list of workers.
type team struct {
	office   *rig.Office
	database *pgrig.Server // nil on files
	lead     *client.Client
	workers  []*client.Client // each has its own seat and connection
	finished int
}

func newTeam(ctx context.Context, r *rig.Run, name string, in store) (*team, error) {
	t := &team{office: r.Office(name)}
	if err := t.start(ctx, r, name, in); err != nil {
		return nil, errors.Join(err, t.remove())
	}
	return t, nil
}

func (t *team) start(ctx context.Context, r *rig.Run, name string, in store) (err error) {
	members := make([]string, workers)
	for i := range members {
		members[i] = fmt.Sprintf("worker-%02d", i)
	}
	if _, err := r.NewOffice(ctx, name, append([]string{lead}, members...)...); err != nil {
		return err
	}
	var flags []string
	if in == postgres {
		t.database, err = pgrig.Run()
		if err != nil {
			return err
		}
		flags = []string{"--database", t.database.DSN("postgres")}
	}
	if err := t.office.Serve(ctx, flags...); err != nil {
		return err
	}
	for _, seat := range members {
		worker, err := t.office.Client(seat)
		if err != nil {
			return err
		}
		t.workers = append(t.workers, worker)
	}
	t.lead, err = t.office.Client(lead)
	if err != nil {
		return err
	}
	_, err = t.lead.Team("").ChangeList(ctx, list, postoffice.ListChange{Add: members})
	return err
}

// finish queues jobs, and returns how many a second the workers then take and finish.
func (t *team) finish(ctx context.Context, count int) (rate float64, err error) {
	text := make([]byte, textSize)
	_, err = measure.Rate(count, adding, func(int, int) error {
		_, err := t.lead.Team("").AddJob(ctx, client.NewJob{To: list, Topic: topic, Text: text})
		return err
	})
	if err != nil {
		return 0, err
	}
	t.finished += count
	return measure.Rate(count, len(t.workers), func(worker, _ int) error { return finishOne(ctx, t.workers[worker]) })
}

func finishOne(ctx context.Context, worker *client.Client) error {
	job, err := worker.TakeJob(ctx, 0, 0)
	if err != nil {
		return err
	}
	if job == nil || job.Lease != 1 || len(job.Payload) != textSize {
		return errors.New("a worker was not given a new job")
	}
	_, err = worker.FinishJob(ctx, job.Held(), client.Result{Text: job.Payload})
	return err
}

// close demands that every job has ended with one result, and removes the office.
func (t *team) close(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, t.remove()) }()
	left, errLeft := t.lead.Jobs(ctx, postoffice.JobQuery{Unfinished: true})
	status, err := t.lead.Status(ctx)
	if err := errors.Join(errLeft, err); err != nil {
		return err
	}
	var results int64
	for _, seat := range status.Seats {
		results += seat.Unread
	}
	if len(left.Items) > 0 || results != int64(t.finished) {
		return fmt.Errorf("%d jobs are left, with %d of %d results", len(left.Items), results, t.finished)
	}
	return nil
}

func (t *team) remove() error {
	for _, worker := range t.workers {
		worker.Close()
	}
	if t.lead != nil {
		t.lead.Close()
	}
	if t.database != nil {
		defer t.database.Remove()
	}
	return t.office.Remove()
}
