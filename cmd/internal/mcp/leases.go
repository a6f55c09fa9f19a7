package mcp

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

const (
	// usualLease is how long a job stays taken after its server was killed.
	usualLease = time.Minute
	// renewalsPerLease leaves most of a lease for an office that is busy or restarting.
	renewalsPerLease = 4
	// maxHeld bounds what each call has to look up.
	maxHeld = 16
	// asideLimit is the longest that a result, or the server's end, waits for the upkeep of leases.
	asideLimit = 2 * time.Second
)

// leases are those of the jobs that this conversation has taken. They are renewed for as long as its host lives.
type leases struct {
	client *client.Client
	span   time.Duration
	warn   func(*refusal.Error)

	renewing sync.WaitGroup
	mu       sync.Mutex
	held     []*lease // one that is lost stays until the model has been told
}

type lease struct {
	*client.TakenJob
	shown        atomic.Bool // the model has been given the job
	stopRenewing context.CancelFunc
}

func (ls *leases) all() []*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Clone(ls.held)
}

// find returns the newest lease on the job with an id, or nil.
func (ls *leases) find(id string) *lease {
	prefix, err := envelope.ParsePrefix(id)
	for _, l := range slices.Backward(ls.all()) {
		if err == nil && prefix.Matches(l.ID) {
			return l
		}
	}
	return nil
}

// ids lists the jobs that the model knows of, with commas between.
func (ls *leases) ids() string {
	var ids []string
	for _, l := range ls.all() {
		if l.shown.Load() {
			ids = append(ids, l.ID.Short())
		}
	}
	return strings.Join(ids, ", ")
}

// keep renews a job's lease until it is dropped or lost.
func (ls *leases) keep(ctx context.Context, taken *client.TakenJob) *lease {
	earlier := ls.find(taken.ID.Hex())
	if earlier != nil { // it ran out, but the job has come back here
		ls.drop(earlier)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	l := &lease{TakenJob: taken, stopRenewing: stop}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.held = append(ls.held, l)
	ls.renewing.Go(func() { ls.renew(ctx, l) })
	return l
}

// drop reports whether the lease was still held.
func (ls *leases) drop(l *lease) bool {
	l.stopRenewing()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	i := slices.Index(ls.held, l)
	if i >= 0 {
		ls.held = slices.Delete(ls.held, i, i+1)
	}
	return i >= 0
}

func (ls *leases) renew(ctx context.Context, l *lease) {
	every := ls.span / renewalsPerLease
	for pause := every; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		attempt, cancel := context.WithTimeout(ctx, every)
		_, err := ls.client.RenewJob(attempt, l.Held(), ls.span)
		cancel()
		switch {
		case err == nil:
			pause = every
		case mayPass(err):
			pause = min(every, time.Second)
		default: // news finds out why
			return
		}
	}
}

// mayPass reports whether an error is the office's trouble, and says nothing of the request.
func mayPass(err error) bool {
	code := refusal.From(err).Code
	return code.Temporary() || code.Status() >= http.StatusInternalServerError
}

// news tells, once, of each job that is no longer this conversation's. It asks the office, as the next renewal
// may be a while off.
func (ls *leases) news(ctx context.Context) (text string) {
	ctx, cancel := context.WithTimeout(ctx, asideLimit)
	defer cancel()
	for _, l := range ls.all() {
		if !l.shown.Load() {
			continue
		}
		job, err := ls.client.Job(ctx, l.ID.Hex())
		stillHeld := job.State == postoffice.Taken && job.Lease == l.Lease
		if ctx.Err() != nil || err != nil && mayPass(err) || stillHeld {
			continue
		}
		if ls.drop(l) {
			text += l.endedAs(job)
		}
	}
	return text
}

// endedAs says what became of a lease, given its job as it is now. That is zero if the seat can no longer see it.
func (l *lease) endedAs(job postoffice.Job) string {
	switch {
	case job.State == postoffice.Cancelled:
		return "Job " + l.ID.Short() + " was cancelled: stop working on it.\n"
	case job.State.Ended() && job.Lease == l.Lease && job.Deaths < postoffice.MaxDeaths: // the agent ended it
		return ""
	}
	return "You have lost job " + l.ID.Short() + ", as its lease ran out: stop working on it.\n"
}

// release frees a job for the next worker.
func (ls *leases) release(ctx context.Context, l *lease) error {
	ls.drop(l)
	if l.shown.Load() {
		return ls.client.AbandonJob(ctx, l.TakenJob)
	}
	return ls.client.ReturnJob(ctx, l.TakenJob)
}

// releaseAside is release where no call is left to answer. If it fails, the leases run out.
func (ls *leases) releaseAside(ctx context.Context, held ...*lease) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), asideLimit)
	defer cancel()
	for _, l := range held {
		err := ls.release(ctx, l)
		if err != nil {
			ls.warn(refusal.From(err))
		}
	}
}

// end frees every job, once no call is running.
func (ls *leases) end(ctx context.Context) {
	ls.releaseAside(ctx, ls.all()...)
	ls.renewing.Wait()
}
