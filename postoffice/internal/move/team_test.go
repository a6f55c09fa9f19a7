package move_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
)

// chain is jobs that each come after the last. Between turns one is taken, with a path reserved for it, and
// the next is blocked. So each turn goes on from a lease, a share and a graph that were made before a move.
type chain struct {
	t            *testing.T
	lead, worker *client.Client
	held         client.Lease
	next         string
	done         int
}

func newChain(t *testing.T, operator *client.Client) *chain {
	as := func(seat string) *client.Client {
		_, _, err := operator.AddSeat(t.Context(), seat, "", "")
		testrig.Must(t, err)
		c, err := client.New(client.Options{Home: operator.Home(), State: t.TempDir(), Seat: seat})
		testrig.Must(t, err)
		t.Cleanup(c.Close)
		return c
	}
	c := &chain{t: t, lead: as("lead"), worker: as("worker")}
	_, err := c.lead.Team("").ChangeList(t.Context(), "workers", postoffice.ListChange{Add: []string{"worker"}})
	testrig.Must(t, err)
	c.add()
	c.take()
	return c
}

func (c *chain) add(after ...string) {
	job, err := c.lead.Team("").AddJob(c.t.Context(), client.NewJob{To: "@workers", After: after, Text: []byte("Go on")})
	testrig.Must(c.t, err)
	c.next = job.ID.Hex()
}

func (c *chain) path() postoffice.Reserving {
	return postoffice.Reserving{Paths: []postoffice.Path{{Project: "shop", Pattern: fmt.Sprint("part-", c.done)}}}
}

// take lets a first lease run out, so that the number which must go on rising is not the first.
func (c *chain) take() {
	t, ctx := c.t, c.t.Context()
	for lease, span := range []time.Duration{100 * time.Millisecond, 24 * time.Hour} {
		job, err := c.worker.TakeJob(ctx, span, 0)
		testrig.Must(t, err)
		testrig.Equal(t, "a job is open", job != nil, true)
		testrig.Equal(t, "what was taken", fmt.Sprint(job.ID.Hex(), job.Lease), fmt.Sprint(c.next, lease+1))
		c.held = client.Lease{Job: job.ID.Hex(), Number: job.Lease}
		if lease == 0 {
			time.Sleep(span)
		}
	}
	_, err := c.worker.Reserve(ctx, c.path(), 24*time.Hour)
	testrig.Must(t, err)
	c.add(c.held.Job)
}

func (c *chain) turn() {
	t, ctx := c.t, c.t.Context()
	_, err := c.lead.Reserve(ctx, c.path(), 0)
	testrig.Refused(t, err, refusal.Reserved)
	_, err = c.worker.FinishJob(ctx, client.Lease{Job: c.held.Job, Number: 1}, client.Result{})
	testrig.Refused(t, err, refusal.StaleLease)
	_, err = c.worker.FinishJob(ctx, c.held, client.Result{})
	testrig.Must(t, err)
	c.done++
	c.take()
}

// check demands every job, one result for each that is done, and only the newest reservation.
func (c *chain) check() {
	t, ctx := c.t, c.t.Context()
	jobs, err := c.lead.Jobs(ctx, postoffice.JobQuery{Limit: postoffice.MaxRows})
	testrig.Must(t, err)
	states := map[postoffice.JobState]int{postoffice.Done: 0}
	for _, job := range jobs.Items {
		states[job.State]++
	}
	testrig.Equal(t, "jobs", fmt.Sprint(states), fmt.Sprintf("map[BLOCKED:1 DONE:%d TAKEN:1]", c.done))
	results, err := c.lead.Scan(ctx, postoffice.Query{Limit: postoffice.MaxRows})
	testrig.Must(t, err)
	testrig.Equal(t, "results", len(results.Items), c.done)
	reserved, err := c.worker.Reservations(ctx, postoffice.PathQuery{})
	testrig.Must(t, err)
	testrig.Equal(t, "reservations", len(reserved), 1)
	testrig.Equal(t, "the path", reserved[0].Path, c.path().Paths[0])
}

// whileServed calls use while a daemon serves the database.
func whileServed(t *testing.T, dir, dsn string, use func()) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ready, ended := make(chan struct{}), make(chan error, 1)
	options := server.Options{Home: dir, Database: dsn, Log: slog.New(slog.DiscardHandler)}
	options.Ready = func(net.Addr) { close(ready) }
	go func() { ended <- server.Run(ctx, options) }()
	select {
	case <-ready:
		use()
		cancel()
		testrig.Must(t, <-ended)
	case err := <-ended:
		t.Fatal(err)
	}
}

func TestJobsAndReservationsGoOnAfterEachMove(t *testing.T) {
	dir, dsn := t.TempDir(), pgrig.Shared(t).Empty(t)
	jobs := newChain(t, newOffice(t, dir))
	goOn := func() {
		jobs.check()
		jobs.turn()
		jobs.check()
	}
	for range 2 {
		_, err := server.Migrate(t.Context(), server.MigrateOptions{Home: dir, Database: dsn})
		testrig.Must(t, err)
		whileServed(t, dir, dsn, goOn)
		_, err = server.Migrate(t.Context(), server.MigrateOptions{Home: dir, Database: dsn, Back: true})
		testrig.Must(t, err)
		goOn()
	}
}
