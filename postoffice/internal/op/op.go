// Package op declares each operation of the API once: its name, route, input, output, who may call it, and its limits.
//
// Start at a declaration such as [TraceMail]. Package api gives it a handler, and the client calls it; neither spells
// a route. The access test and the paths of spec/openapi.yaml follow from [All].
//
// An input is a struct. A field that the route names in braces goes in the path. The other fields are the query of
// a GET, and the JSON body of anything else. In a URL a field has its name in lower case, or that of its url tag.
package op

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/saipost/saipost/postoffice"
)

// Op is an operation that takes an In and answers with an Out.
type Op[In, Out any] struct{ *Info }

// Info is what all operations have, whatever their types.
type Info struct {
	Name    string // completes "only the operator may ..."
	Route   string // a method and a path, as [http.ServeMux] reads them
	Who     Who
	MaxBody int64 // in bytes
	Runs    Pace
	In, Out reflect.Type

	// Parameters lists the fields of In that go in the URL.
	Parameters func() []Parameter
}

// Who says who may call an operation.
type Who string

// The router decides these before a handler runs.
const (
	Anyone   Who = "anyone"
	LoggedIn Who = "any login"
	Operator Who = "the operator"
	Members  Who = "members of the space, and the operator" // the input embeds [InSpace]
)

// These depend on what the request names, so the office decides as it looks that up. The access test holds it to them.
const (
	Signer    Who = "whoever signed the body" // which proves itself, so there is no login
	Author    Who = "the seat that signed the body"
	Owner     Who = "the seat that has it"
	OwnSeat   Who = "that seat, and the operator"
	BothEnds  Who = "the sender, the recipient and the operator"
	Readers   Who = "the sender and the recipient"
	Inbox     Who = "the recipient and the operator"
	Recipient Who = "the recipient"

	JobParties Who = "the job's author, its worker, those that it is for, and the operator"
	JobAuthor  Who = "the job's author and the operator"
	Worker     Who = "the seat that has the job's lease"
)

// NeedsLogin reports whether a request must have a token.
func (w Who) NeedsLogin() bool { return w != Anyone && w != Signer }

// Pace says how long an answer may take.
type Pace string

// A client gives up on an answer after a minute, unless the operation is Long.
const (
	Quick Pace = "quick"
	Waits Pace = "waits" // it may hold its answer back for [MaxWait], and meanwhile does no work
	Long  Pace = "long"  // it takes as long as the office, or what it brings, is large
)

// DefaultMaxBody is the size of the largest body, unless a declaration has its own.
const DefaultMaxBody = 256 << 10

type option func(*Info)

func runs(pace Pace) option   { return func(i *Info) { i.Runs = pace } }
func upTo(bytes int64) option { return func(i *Info) { i.MaxBody = bytes } }

var table []*Info

func declare[In, Out any](name, route string, who Who, options ...option) Op[In, Out] {
	info := &Info{Name: name, Route: route, Who: who, MaxBody: DefaultMaxBody, Runs: Quick}
	info.In = reflect.TypeFor[In]()
	info.Out = reflect.TypeFor[Out]()
	info.Parameters = sync.OnceValue(info.findParameters) // a command pays only for the operations that it uses
	for _, set := range options {
		set(info)
	}
	table = append(table, info)
	return Op[In, Out]{info}
}

// All lists every operation.
func All() []*Info { return slices.Clone(table) }

// Method is that of the route.
func (i *Info) Method() string {
	method, _, _ := strings.Cut(i.Route, " ")
	return method
}

// Path is that of the route, with its parameters in braces.
func (i *Info) Path() string {
	_, path, _ := strings.Cut(i.Route, " ")
	return path
}

// TakesBody reports whether the input goes in the body, as far as the path does not hold it.
func (i *Info) TakesBody() bool { return i.Method() != http.MethodGet }

// None is an input or an output that holds nothing.
type None struct{}

// Raw is an input that is the body's exact bytes. One that is too long has a byte more than the operation's MaxBody.
type Raw []byte

// List is a whole list.
type List[T any] struct {
	Items []T `json:"items"`
}

// Refusal is the body of every refusal.
type Refusal struct {
	Error *postoffice.Error `json:"error"`
}

const (
	// DamageHeader lists, to a caller that has logged in, the damaged journals that the office answers
	// from: mail, ledger.
	DamageHeader = "Saipost-Damaged"
	// ProgressHeader in a request asks for interim answers of status 102. In those it holds a progress.Step as JSON.
	ProgressHeader = "Saipost-Progress"
)
