// Package api is the one HTTP handler behind the socket, TCP and in-process use. It gives each operation of package
// op a handler that calls the office. Start at routes.go; handle, in router.go, does all that they share.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/connlimit"
	"github.com/saipost/saipost/postoffice/internal/metrics"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// writeTimeout starts with the answer, so it cuts off neither a wait nor a long check.
const writeTimeout = 30 * time.Second

// API is an office behind its handler.
type API struct {
	http.Handler
	// Requests, if it is set before the first request, counts them.
	Requests *metrics.Requests

	office     *office.Office
	log        *slog.Logger
	running    context.Context
	lastHealth lastHealth
}

// Handler serves an office. Waits end early when running does.
func Handler(running context.Context, o *office.Office, log *slog.Logger) *API {
	a := &API{office: o, log: log, running: running}
	mux := http.NewServeMux()
	for _, route := range a.routes() {
		mux.Handle(route.Route, a.serve(route))
	}
	mux.Handle("/", a.refusing(refusal.UnknownRoute.New("no route has this method and path")))
	// A web page must not be able to post to a daemon on loopback.
	guard := http.NewCrossOriginProtection()
	fromPage := refusal.Forbidden.New("the request came from a web page").WithHint("Call the API from a program.")
	guard.SetDenyHandler(a.refusing(fromPage))
	a.Handler = guard.Handler(mux)
	return a
}

func (a *API) refusing(err error) http.Handler {
	none := &op.Info{Route: "none", Who: op.Anyone}
	return a.serve(route{none, func(*request) ([]byte, error) { return nil, err }})
}

func (a *API) serve(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		start := time.Now()
		r := &request{Request: incoming, op: route.Info, office: a.office}
		var body []byte
		var err error
		withProgress(w, incoming, func(ctx context.Context) {
			r.ctx = ctx
			err = crash.Guard(func() (err error) {
				body, err = route.answer(r)
				return err
			})
		})
		if err != nil {
			r.refused = refusal.From(err)
			body, _ = json.Marshal(op.Refusal{Error: r.refused}) // strings cannot fail
		}
		status := r.status()
		a.record(r, time.Since(start))
		if r.refused != nil && r.refused.Code.Temporary() {
			w.Header().Set("Retry-After", strconv.Itoa(max(1, r.refused.RetryAfter)))
		}
		if route.Who.NeedsLogin() && status != http.StatusUnauthorized {
			if damaged := a.office.Damaged(); len(damaged) > 0 {
				w.Header().Set(op.DamageHeader, strings.Join(damaged, ", "))
			}
		}
		connlimit.Of(incoming.Context()).Answering(len(body))
		write(w, status, body)
	})
}

// record logs and counts a request that has its answer.
func (a *API) record(r *request, took time.Duration) {
	status, level := r.status(), slog.LevelDebug
	facts := []slog.Attr{slog.String("route", r.op.Route), slog.Duration("took", took)}
	if r.refused != nil {
		level = slog.LevelInfo
		facts = append(facts, slog.String("code", string(r.refused.Code)))
	}
	// Only our own faults are logged in words: any other message may quote the request.
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		level = slog.LevelError
		facts = append(facts, slog.String("error", r.refused.Message))
	}
	a.log.LogAttrs(r.Context(), level, "request", append(facts, slog.Int("status", status))...)
	if a.Requests != nil {
		a.Requests.Count(r.op.Route, status, r.deliveries, took)
	}
}

func write(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // in process there is none
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // the client is gone, and will ask again
}
