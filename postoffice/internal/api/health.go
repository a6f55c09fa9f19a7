package api

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const (
	healthTimeout = 5 * time.Second
	// healthEvery keeps those who need no login from making the disk sync at will.
	healthEvery = time.Second
)

type lastHealth struct {
	sync.Mutex
	at    time.Time
	err   error
	sweep error
}

// Health has a refusal, UNHEALTHY, for each part of the office that fails. Anyone may hear
// those, so they have only the fault's code; the words, which name files, are in the log or the status.
type Health struct{ Store, Config, Sweep error }

// HealthHandler answers as [op.CheckHealth] does.
func (a *API) HealthHandler() http.Handler { return a.serve(handle(op.CheckHealth, a.health)) }

func (a *API) health(r *request, _ op.None) (op.Health, error) {
	health := a.Health(r.ctx)
	return op.Health{OK: true}, cmp.Or(health.Store, health.Config, health.Sweep)
}

// Health checks each part.
func (a *API) Health(ctx context.Context) Health {
	last := &a.lastHealth
	last.Lock()
	defer last.Unlock()
	if time.Since(last.at) >= healthEvery {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), healthTimeout)
		defer cancel()
		last.err = a.office.Health(ctx)
		if last.err != nil {
			last.err = refusal.Unhealthy.New("the store fails its health check with %s", refusal.From(last.err).Code)
		}
		last.sweep = nil
		if last.err == nil {
			last.sweep = unhealthy("mail is overdue, and sweeps are refused", a.office.SweepFault(ctx))
		}
		last.at = time.Now()
	}
	health := Health{Store: last.err, Sweep: last.sweep}
	if last.err == nil { // asked each time, so that an edit shows at once
		health.Config = unhealthy("config.toml is refused", a.office.ConfigFault())
	}
	return health
}

func unhealthy(what string, cause error) error {
	if cause == nil {
		return nil
	}
	return refusal.Unhealthy.New("%s with %s", what, refusal.From(cause).Code).
		WithHint("Mail is still delivered and read. `saipost status` says what to mend.")
}
