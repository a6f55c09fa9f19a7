// Package mcp serves one seat to an agent over the Model Context Protocol.
// A tool parses its arguments, calls the client and answers in short text.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// callLimit is under the minute that the strictest host allows a call.
const callLimit = 55 * time.Second

// Options say whom to serve, and where.
type Options struct {
	Client  *client.Client
	Seat    string
	Version string
	Profile sailang.Profile // the dictionary that triage reads claims by
	Idle    bool            // offer no tools, as the host was started for another seat
	In      io.Reader
	Out     io.Writer
	Warn    func(*refusal.Error) // hears of what no tool result can tell

	lease time.Duration // of each job; zero means usualLease
}

type server struct {
	*sdk.Server
	client  *client.Client
	seat    string
	profile sailang.Profile
	out     *output
	warn    func(*refusal.Error)
	leases  *leases
	holder  holder
	matters toldMatters
	shown   progress    // of mail by its id, and of evidence by its digest
	roomy   atomic.Bool // the host takes pages of the usual size
	paid    sync.Map    // the ids of unread mail that an open was spent on, for its later pages
}

// Serve answers until In or ctx ends. Then it frees the jobs, files and answers that the agent still has.
func Serve(ctx context.Context, o Options) error {
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if !o.Idle {
		options.Instructions = instructions(o.Seat)
	}
	s := &server{
		Server: sdk.NewServer(&sdk.Implementation{Name: "saipost", Version: o.Version}, options),
		client: o.Client, seat: o.Seat, profile: o.Profile, out: newOutput(o.Out), warn: o.Warn,
		shown:  progress{upTo: map[envelope.Hash]int{}, done: map[envelope.Hash]bool{}},
		leases: &leases{client: o.Client, span: cmp.Or(o.lease, usualLease), warn: o.Warn},
	}
	if !o.Idle {
		s.addBrief()
		s.addTools()
	}
	// Closing ends the calls that are waiting. The SDK, given ctx, would wait for them.
	stop := context.AfterFunc(ctx, func() { _ = s.out.Close() })
	defer stop()
	err := s.Run(context.WithoutCancel(ctx), newConnection(o.In, s.out))
	s.out.acting.Wait()
	s.leases.end(ctx)
	s.endReservations(ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return refusal.BadRequest.New("the host broke off").WithHint("`saipost setup` tells a host how to run this.")
	}
	return nil
}
