//go:build unix

package killed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

const lead, list = "lead", "@workers"

// run is an office, its processes, and all that they have asked of it.
type run struct {
	t         *testing.T
	ctx       context.Context // ends with the work, or at the first failure
	stop      context.CancelFunc
	transport *http.Transport
	daemon    *daemon
	workers   []*worker
	seats     []string // of the workers, who share each in twos
	// as has a client for each seat, and under "" the operator's. No fault is drawn for their requests.
	as map[string]*client.Client
	// asking is shared by the requests that are not in steps yet.
	asking sync.RWMutex

	mu     sync.Mutex
	steps  []step
	dice   *rand.Rand
	faults []fault
	drawn  map[fault]int
}

func newRun(t *testing.T, database string, workers int, seed uint64) *run {
	r := &run{
		t: t, transport: &http.Transport{MaxIdleConnsPerHost: 2 * workers},
		as: map[string]*client.Client{}, dice: rand.New(rand.NewPCG(seed, 0)), drawn: map[fault]int{},
	}
	r.ctx, r.stop = context.WithCancel(t.Context())
	r.daemon = &daemon{orders: orders{Home: filepath.Join(t.TempDir(), "office"), Database: database}}
	for i := range workers / 2 {
		r.seats = append(r.seats, fmt.Sprint("seat", i))
	}
	founder, err := r.daemon.client()
	testrig.Must(t, err)
	defer founder.Close()
	_, err = founder.Init(r.ctx)
	testrig.Must(t, err)
	r.as[""] = r.client(relay{run: r})
	for _, seat := range append([]string{lead}, r.seats...) {
		_, _, err := founder.AddSeat(r.ctx, seat, "", "")
		testrig.Must(t, err)
		r.as[seat] = r.client(relay{run: r, seat: seat})
	}
	t.Cleanup(r.daemon.kill)
	testrig.Must(t, r.daemon.restart(t.Context()))
	_, err = r.as[lead].Team("").ChangeList(r.ctx, list, postoffice.ListChange{Add: r.seats})
	testrig.Must(t, err)
	for i := range workers {
		w := &worker{orders: orders{Home: r.daemon.Home, Seat: r.seats[i/2], Seed: [2]uint64{seed, uint64(i) << 32}}}
		w.Office = relay{run: r, seat: w.Seat, worker: w, faulty: true}.listen()
		r.workers = append(r.workers, w)
	}
	return r
}

func (r *run) client(through relay) *client.Client {
	c, err := orders{Home: r.daemon.Home, Seat: through.seat, Office: through.listen()}.client()
	testrig.Must(r.t, err)
	r.t.Cleanup(c.Close)
	return c
}

// must fails the test from any goroutine, unless the work is over and err only says so.
func (r *run) must(err error) {
	r.t.Helper()
	if err != nil && r.ctx.Err() == nil {
		r.t.Error(err)
		r.stop()
	}
}

func (r *run) record(steps ...step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps = append(r.steps, steps...)
}

// recorded returns the steps, once each request that has begun is among them.
func (r *run) recorded() ([]step, map[fault]int) {
	r.asking.Lock()
	defer r.asking.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.steps), maps.Clone(r.drawn)
}

// draw returns the next fault, and a worker that it may befall.
func (r *run) draw() (drawn fault, victim *worker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.faults) == 0 || r.ctx.Err() != nil {
		return noFault, nil
	}
	drawn, r.faults = r.faults[0], r.faults[1:]
	if drawn != noFault {
		r.drawn[drawn]++
	}
	return drawn, r.workers[r.dice.IntN(len(r.workers))]
}

// daemon is one process after another.
type daemon struct {
	orders
	mu      sync.Mutex
	process *exec.Cmd
	address string
}

// await returns the daemon's address, once any restart is over.
func (d *daemon) await() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.address
}

func (d *daemon) restart(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.killLocked()
	process, stdout, err := d.start(ctx)
	if err != nil {
		return err
	}
	d.process = process
	if _, err := fmt.Fscanln(stdout, &d.address); err != nil {
		return fmt.Errorf("the daemon did not start: %w", err)
	}
	return nil
}

func (d *daemon) kill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.killLocked()
}

func (d *daemon) killLocked() {
	if d.process != nil {
		_ = d.process.Process.Kill()
		_ = d.process.Wait() // it says that it was killed
	}
	d.process, d.address = nil, ""
}

// worker is one process after another, none of which knows what the last one held.
type worker struct {
	orders
	process atomic.Pointer[os.Process]
}

// keepAlive starts the worker again whenever it is killed, until ctx ends.
func (w *worker) keepAlive(ctx context.Context) error {
	for life := w.orders; ; life.Seed[1]++ {
		cmd, _, err := life.start(ctx)
		if err != nil {
			return err
		}
		w.process.Store(cmd.Process)
		err = cmd.Wait()
		if cmd.ProcessState.Exited() {
			return errors.Join(errors.New("a worker gave up"), err)
		}
	}
}

func (w *worker) kill() {
	if process := w.process.Load(); process != nil {
		_ = process.Kill() // it may be dead already
	}
}
