// Package mcp serves one seat to an agent over the Model Context Protocol.
// A tool parses its arguments, calls the client and answers in short text.
package mcp

import (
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
}

type server struct {
	*sdk.Server
	client  *client.Client
	seat    string
	profile sailang.Profile
	out     *output
	warn    func(*refusal.Error)
	shown   progress    // of mail by its id, and of evidence by its digest
	roomy   atomic.Bool // the host takes pages of the usual size
	paid    sync.Map    // the ids of unread mail that an open was spent on, for its later pages
}

// Serve answers until In ends.
func Serve(ctx context.Context, o Options) error {
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if !o.Idle {
		options.Instructions = instructions(o.Seat)
	}
	s := &server{
		Server: sdk.NewServer(&sdk.Implementation{Name: "saipost", Version: o.Version}, options),
		client: o.Client, seat: o.Seat, profile: o.Profile, out: newOutput(o.Out), warn: o.Warn,
		shown: progress{upTo: map[envelope.Hash]int{}, done: map[envelope.Hash]bool{}},
	}
	if !o.Idle {
		s.addTools()
	}
	err := s.Run(ctx, newConnection(o.In, s.out))
	s.out.acting.Wait()
	if err != nil && !errors.Is(err, io.EOF) {
		return refusal.BadRequest.New("the host broke off").WithHint("`saipost setup` tells a host how to run this.")
	}
	return nil
}
