package api

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

const (
	healthTimeout = 5 * time.Second
	// healthEvery keeps those who need no login from making the disk sync at will.
	healthEvery = time.Second
)

type lastHealth struct {
	sync.Mutex
	at  time.Time
	err error
}

// Health refuses as UNHEALTHY if the store could not take mail. Anyone may hear
// that, so it has only the fault's code; the words, which name files, go to the office's log.
func (s *Served) Health(ctx context.Context) error { return s.api.checkHealth(ctx) }

// HealthHandler answers as GET /v1/health does.
func (s *Served) HealthHandler() http.Handler { return s.api.serve(s.api.healthRoute()) }

func (a *api) healthRoute() route {
	return route{"GET /v1/health", public, call(func(r request, _ wire.None) (wire.Health, error) {
		return wire.Health{OK: true}, a.checkHealth(r.ctx)
	})}
}

func (a *api) checkHealth(ctx context.Context) error {
	last := &a.lastHealth
	last.Lock()
	defer last.Unlock()
	if time.Since(last.at) >= healthEvery {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), healthTimeout)
		defer cancel()
		if last.err = a.office.Health(ctx); last.err != nil {
			last.err = refusal.Unhealthy.New("the store fails its health check with %s", refusal.From(last.err).Code)
		}
		last.at = time.Now()
	}
	return last.err
}
