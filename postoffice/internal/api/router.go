package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/ledger"
)

// route is an operation with what answers it.
type route struct {
	*op.Info
	run func(*request) (body []byte, err error)
}

// request is what a handler knows beside its input.
type request struct {
	*http.Request
	ctx    context.Context
	op     *op.Info
	office *office.Office
	caller office.Caller // nobody, if the operation needs no login
	space  office.Space  // set if the operation is for members

	refused    *refusal.Error        // gives the answer its status
	deliveries []postoffice.Delivery // to be counted
}

func (r *request) status() int {
	if r.refused != nil {
		return r.refused.Code.Status()
	}
	return http.StatusOK
}

// handle gives an operation its handler, which runs only for a caller that the declaration lets in,
// and with an input that is within its limits.
func handle[In, Out any](o op.Op[In, Out], handler func(*request, In) (Out, error)) route {
	return route{o.Info, func(r *request) ([]byte, error) {
		in, err := readInput(r, o)
		if err != nil {
			return nil, err
		}
		switch o.Who {
		case op.Operator:
			if r.caller.Seat() != "" {
				err = refusal.Forbidden.New("only the operator may %s", o.Name)
			}
		case op.Members:
			typed := any(in).(interface{ SpaceName() string }).SpaceName()
			r.space, err = r.office.Space(r.ctx, r.caller, typed)
		}
		if checked, ok := any(in).(interface{ Validate() error }); ok && err == nil {
			err = checked.Validate()
		}
		var out Out
		if err == nil {
			out, err = handler(r, in)
		}
		errStream := r.office.Stream(office.Request{Caller: r.caller, Space: r.space.Name, In: in, Out: out, Err: err})
		err = cmp.Or(err, errStream)
		if err != nil {
			return nil, err
		}
		return marshal(out)
	}}
}

// direct is handle for a method of the office that takes the operation's input, and returns its output.
func direct[In, Out any](o op.Op[In, Out], method func(context.Context, office.Caller, In) (Out, error)) route {
	return handle(o, func(r *request, in In) (Out, error) { return method(r.ctx, r.caller, in) })
}

// bare is direct for an operation without an input.
func bare[Out any](o op.Op[op.None, Out], method func(context.Context, office.Caller) (Out, error)) route {
	return handle(o, func(r *request, _ op.None) (Out, error) { return method(r.ctx, r.caller) })
}

// answer logs the caller in before anything of the body is read.
func (route route) answer(r *request) (body []byte, err error) {
	if route.Who.NeedsLogin() {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		r.caller, err = r.office.Authenticate(r.ctx, token)
		if err != nil {
			return nil, err
		}
	}
	body, err = route.run(r)
	if err != nil {
		return nil, r.caller.Told(refusal.From(err))
	}
	return body, nil
}

// marshal lets a page of an export write itself, as its lines are signed bytes.
func marshal(out any) ([]byte, error) {
	if page, ok := out.(ledger.Page); ok {
		return page.Encode(), nil
	}
	return json.Marshal(out)
}

func list[T any](items []T, err error) (op.List[T], error) { return op.List[T]{Items: items}, err }
