package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const (
	maxAnswer = 256 << 20
	// answerTimeout keeps a frozen daemon from holding a command for ever. It is longer than any wait.
	answerTimeout = op.MaxWait + 10*time.Second
)

// Session is one way into the office.
type Session struct {
	link      *Link
	base      string
	transport http.RoundTripper
}

// InProcess reports whether the office's files are open here, and so locked for everyone else.
func (s Session) InProcess() bool {
	_, ok := s.transport.(inProcess)
	return ok
}

// unanswered is a request that got no answer.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// Unanswered reports whether err is of a request that got no answer. It may or may not have been carried out.
func Unanswered(err error) bool { return errors.As(err, new(unanswered)) }

// Request is an operation with its input, ready to be sent any number of times.
type Request[Out any] struct {
	op     *op.Info
	target string
	body   []byte
}

// Prepare refuses an input that cannot be sent, such as a malformed id.
func Prepare[In, Out any](o op.Op[In, Out], in In) (r Request[Out], err error) {
	r.op = o.Info
	r.target, err = o.Target(in)
	if err != nil || !o.TakesBody() {
		return r, err
	}
	if raw, ok := any(in).(op.Raw); ok {
		r.body = raw[:min(int64(len(raw)), o.MaxBody+1)] // enough to be refused
		return r, nil
	}
	r.body, err = json.Marshal(in)
	if err != nil {
		return r, refusal.BadRequest.New("%v", err)
	}
	return r, nil
}

// Ask is Prepare and then Send.
func Ask[In, Out any](ctx context.Context, s Session, o op.Op[In, Out], in In) (out Out, err error) {
	request, err := Prepare(o, in)
	if err != nil {
		return out, err
	}
	return request.Send(ctx, s)
}

// Send makes the request, and logs in when it has to.
func (r Request[Out]) Send(ctx context.Context, s Session) (out Out, err error) {
	if !r.op.Who.NeedsLogin() {
		return r.exchange(ctx, s, "")
	}
	if last := s.link.login.Load(); last != nil {
		out, err = r.exchange(ctx, s, last.token)
		if !errors.Is(err, refusal.LoginRequired) {
			return out, err
		}
	}
	// Twice: the daemon that gave a challenge may just have been replaced, and a key may end during a wait.
	for range 2 {
		var granted *login
		granted, err = s.logIn(ctx)
		if err == nil {
			out, err = r.exchange(ctx, s, granted.token)
		}
		if !errors.Is(err, refusal.LoginRequired) {
			break
		}
	}
	return out, err
}

func (r Request[Out]) exchange(ctx context.Context, s Session, token string) (out Out, err error) {
	if r.op.Runs != op.Long {
		silence := refusal.OfficeUnreachable.New("the daemon gave no answer in %v", answerTimeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, answerTimeout, silence)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, r.op.Method(), s.base+r.target, bytes.NewReader(r.body))
	if err != nil {
		return out, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	status, answer, err := s.roundTrip(request)
	switch {
	case err == nil:
		return decode[Out](status, answer)
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	}
	return out, unanswered{err}
}

func (s Session) roundTrip(request *http.Request) (status int, answer []byte, err error) {
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	s.link.noteDamage(response.Header.Get(op.DamageHeader))
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.StatusCode, answer, err
}

// decode returns an answer, or the refusal in it. A delivery is an answer under any status.
func decode[Out any](status int, answer []byte) (out Out, err error) {
	delivery, isDelivery := any(&out).(*postoffice.Delivery)
	if status == http.StatusOK || isDelivery {
		out, err = exactjson.Unmarshal[Out](bytes.TrimSuffix(answer, []byte("\n")))
		if err == nil && (!isDelivery || delivery.Status != "") {
			return out, nil
		}
	}
	var refused op.Refusal
	if json.Unmarshal(answer, &refused) == nil && refused.Error != nil && refused.Error.Code != "" {
		return out, refused.Error
	}
	return out, refusal.OfficeUnreachable.New("what answered, with HTTP status %d, is not a Saipost office", status)
}

// Damage returns a warning if any answer since the last call came from a damaged journal, and otherwise nil.
func (l *Link) Damage() *refusal.Error { return l.damage.Swap(nil) }

// noteDamage repeats none of the office's words, as the warning may reach a model.
func (l *Link) noteDamage(journals string) {
	if journals == "" {
		return
	}
	journal := "ledger's log"
	if strings.HasPrefix(journals, "mail") {
		journal = "mail's journal"
	}
	l.damage.Store(refusal.JournalDamaged.New(
		"the %s is damaged: what is shown may lack something, and nothing is written to it until it is repaired",
		journal))
}

// WithProgress returns a session that asks a daemon how far each request is, if anyone watches ctx.
func (s Session) WithProgress(ctx context.Context) Session {
	if progress.Watched(ctx) && !s.InProcess() { // in process, the context itself reaches the office
		s.transport = watching{s.transport}
	}
	return s
}

// watching reports a daemon's interim answers to the request's context.
type watching struct{ http.RoundTripper }

func (t watching) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	trace := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		var step progress.Step
		if json.Unmarshal([]byte(header.Get(op.ProgressHeader)), &step) == nil {
			progress.Report(ctx, step)
		}
		return nil
	}}
	r = r.Clone(httptrace.WithClientTrace(ctx, trace))
	r.Header.Set(op.ProgressHeader, "1")
	return t.RoundTripper.RoundTrip(r)
}
