// Package api is the one HTTP handler behind the socket, TCP and in-process
// use. It decodes, calls the office and encodes; spec/openapi.yaml describes it.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/jsonsize"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/crowd"
	"github.com/saipost/saipost/postoffice/internal/metrics"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/wire"
)

const (
	maxJSON = 256 << 10
	// bodyPiece is more than any envelope.
	bodyPiece = 1 << 20
	// writeTimeout starts with the answer, so it cuts off neither a wait nor a long check.
	writeTimeout = 30 * time.Second
	// waitRoute is the one that may hold its answer back until there is mail.
	waitRoute = "GET /v1/messages"
)

type api struct {
	office  *office.Office
	log     *slog.Logger
	running context.Context

	requests   *metrics.Requests // nil if nobody counts
	lastHealth lastHealth
}

// Served is an office behind its handler.
type Served struct {
	http.Handler
	api *api
}

// Handler serves an office. Waits end early when running does.
func Handler(running context.Context, o *office.Office, log *slog.Logger) http.Handler {
	return Serve(running, o, log, nil)
}

// Serve is Handler for a daemon, which may have its requests counted.
func Serve(running context.Context, o *office.Office, log *slog.Logger, requests *metrics.Requests) *Served {
	a := &api{office: o, log: log, running: running, requests: requests}
	mux := http.NewServeMux()
	for _, route := range a.routes() {
		mux.Handle(route.pattern, a.serve(route))
	}
	mux.Handle("/", a.refusing(refusal.UnknownRoute.New("no route has this method and path")))
	// A web page must not be able to post to a daemon on loopback.
	guard := http.NewCrossOriginProtection()
	guard.SetDenyHandler(a.refusing(refusal.Forbidden.New("the request came from a web page").WithHint("Call the API from a program.")))
	return &Served{guard.Handler(mux), a}
}

type route struct {
	pattern string
	public  bool // needs no login
	handle  func(request) (reply, error)
}

type request struct {
	*http.Request
	ctx    context.Context
	caller office.Caller
}

// reply is an encoded answer. A refusal that has a body of its own sets refused.
type reply struct {
	body       []byte
	refused    *refusal.Error
	deliveries []postoffice.Delivery // to be counted
}

func (a *api) refusing(err error) http.Handler {
	return a.serve(route{pattern: "none", public: true, handle: func(request) (reply, error) { return reply{}, err }})
}

func (a *api) serve(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		var answer reply
		var err error
		telling(w, r, func(ctx context.Context) {
			err = crash.Guard(func() (err error) {
				answer, err = a.answer(route, request{Request: r, ctx: ctx})
				return err
			})
		})
		if err != nil {
			answer.refused = refusal.From(err)
			answer.body, _ = json.Marshal(wire.Refusal{Error: answer.refused}) // strings cannot fail
		}
		status, level, facts := http.StatusOK, slog.LevelDebug, []slog.Attr{slog.String("route", route.pattern), slog.Duration("took", time.Since(start))}
		if answer.refused != nil {
			status, level, facts = answer.refused.Code.Status(), slog.LevelInfo, append(facts, slog.String("code", string(answer.refused.Code)))
		}
		// Only our own faults are logged in words: any other message may quote the request.
		if status >= http.StatusInternalServerError && r.Context().Err() == nil {
			level, facts = slog.LevelError, append(facts, slog.String("error", answer.refused.Message))
		}
		a.log.LogAttrs(r.Context(), level, "request", append(facts, slog.Int("status", status))...)
		if a.requests != nil {
			a.requests.Count(route.pattern, status, answer.deliveries, time.Since(start))
		}
		if answer.refused != nil && answer.refused.Code.Temporary() {
			w.Header().Set("Retry-After", strconv.Itoa(max(1, answer.refused.RetryAfter)))
		}
		if damaged := a.office.Damaged(); len(damaged) > 0 && !route.public && status != http.StatusUnauthorized {
			w.Header().Set(wire.DamageHeader, strings.Join(damaged, ", "))
		}
		crowd.Of(r.Context()).Answering(len(answer.body))
		write(w, status, answer.body)
	})
}

func (a *api) answer(route route, r request) (_ reply, err error) {
	if !route.public {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		if r.caller, err = a.office.Authenticate(r.ctx, token); err != nil {
			return reply{}, err
		}
	}
	answer, err := route.handle(r)
	if err != nil {
		return answer, r.caller.Told(refusal.From(err))
	}
	return answer, nil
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

// body reads one byte past limit, so that the caller can tell a small body that is too long. It refuses a large one itself.
func (r request) body(limit int64) ([]byte, error) {
	conn, size := crowd.Of(r.ctx), limit
	if r.ContentLength >= 0 {
		size = min(r.ContentLength, limit)
	}
	if !conn.Expect(size) {
		return nil, refusal.OfficeBusy.New("other large requests take all the memory that there is for them").WithHint("Try again.")
	}
	var pieces [][]byte // which are joined only if they fit, so that a refusal costs no second copy
	for rest := (&io.LimitedReader{R: r.Body, N: limit + 1}); len(pieces) == 0 || len(pieces[len(pieces)-1]) == bodyPiece; {
		piece, err := io.ReadAll(io.LimitReader(rest, bodyPiece))
		if pieces = append(pieces, piece); err != nil {
			return nil, refusal.BadRequest.New("the body did not arrive whole and in time")
		}
		if rest.N == 0 && len(pieces) > 1 {
			return nil, tooLong(limit)
		}
	}
	if r.Pattern == waitRoute {
		conn.Waiting()
	} else {
		conn.Working()
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return slices.Concat(pieces...), nil
}

func tooLong(limit int64) error { return refusal.RequestTooBig.New("the body is over %d bytes", limit) }

// call makes a handler of a function from one JSON body to another.
func call[In, Out any](f func(request, In) (Out, error)) func(request) (reply, error) {
	return callUpTo(maxJSON, f)
}

func callUpTo[In, Out any](limit int64, f func(request, In) (Out, error)) func(request) (reply, error) {
	return func(r request) (reply, error) {
		in, err := read[In](r, limit)
		if err != nil {
			return reply{}, err
		}
		out, err := f(r, in)
		if err != nil {
			return reply{}, err
		}
		body, err := json.Marshal(out)
		return reply{body: body}, err
	}
}

// read takes an empty body for {}. It refuses unknown members: a mistyped dry_run must not sweep.
func read[T any](r request, limit int64) (value T, err error) {
	var body []byte
	if r.ContentLength > limit {
		_, _ = io.CopyN(io.Discard, r.Body, limit+1) // a client that is cut off as it sends may never see the refusal
	} else if body, err = r.body(limit); err != nil {
		return value, err
	}
	if max(r.ContentLength, int64(len(body))) > limit {
		return value, tooLong(limit)
	}
	if !jsonsize.Fits(body) {
		return value, refusal.RequestTooBig.New("the body has a list of over %d items", jsonsize.MaxList)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&value); err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more than one value")
		}
	}
	if !errors.Is(err, io.EOF) {
		return value, refusal.BadRequest.New("the body is not what this route takes: %s", refusal.Quote(err.Error()))
	}
	return value, nil
}
