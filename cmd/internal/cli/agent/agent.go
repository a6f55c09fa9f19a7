// Package agent holds the commands that an agent's host runs, and the one that tells it to.
package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/hook"
	"github.com/saipost/saipost/cmd/internal/mcp"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

type app struct{ *front.App }

// Commands returns the commands, in the order that help lists them.
func Commands(shared *front.App) []*cobra.Command {
	a := &app{shared}
	return []*cobra.Command{a.setup(), a.mcp(), a.hook()}
}

// ErrWake ends a hook that has news for an idle host.
var ErrWake = errors.New("mail has come")

// standsAside reports whether the host was started for another of the project's seats.
func (a *app) standsAside() bool {
	only := front.SessionSeat()
	return only != "" && !strings.EqualFold(only, a.Seat)
}

// serves gives cmd work for a host. No terminal is asked for a passphrase, as the host owns it.
func (a *app) serves(cmd *cobra.Command, run func(context.Context, *client.Client) error) *cobra.Command {
	return a.Runs(cmd, func(ctx context.Context, _ []string) error {
		if a.Seat == "" {
			return refusal.SeatRequired.New("%s acts for one seat", cmd.Name())
		}
		c, err := a.Client(cmd, nil)
		if err := cmp.Or(err, envelope.CheckSeat(a.Seat)); err != nil {
			return err
		}
		defer c.Close()
		return run(ctx, c)
	})
}

func (a *app) mcp() *cobra.Command {
	cmd := front.Command("mcp --as SEAT", "Serve a seat's mail to an agent over MCP, on standard input and output")
	cmd.Long = "Serve a seat's mail to an agent over MCP, on standard input and output.\nIt needs no daemon, and holds no lock between calls. `saipost setup` tells a host to run it."
	cmd.Example = "  saipost mcp --as bob"
	dictionary := front.DictionaryFlag(cmd)
	return a.serves(cmd, func(ctx context.Context, c *client.Client) error {
		if *dictionary == "-" {
			return refusal.Usage.New("standard input is the host's, so the dictionary must be a file")
		}
		profile, err := a.Profile(*dictionary)
		if err != nil {
			return err
		}
		defer c.SweepIfDue(ctx)
		serving, stop := front.UntilStopped(ctx) // as hosts end a server by a signal, and its jobs must be freed
		defer stop()
		return mcp.Serve(serving, mcp.Options{
			Client: c, Seat: a.Seat, Profile: profile, Version: front.Version(), Idle: a.standsAside(),
			In: a.Stdin, Out: a.Stdout, Warn: a.Warn,
		})
	})
}

func (a *app) hook() *cobra.Command {
	cmd := front.Command("hook --as SEAT", "Tell an agent's host of new mail, as one of its hooks")
	cmd.Long = `Read a host's hook JSON, and print one notice if the seat has mail that the conversation
has not been told of. A notice has headers only, and a topic only if a rule of the seat's
names it. It also tells of jobs that the seat could take. One that would give the agent a turn is
held back once the seat has had its wakes_per_hour.
Before a tool edits a file that another has reserved, stop that call once and say
who holds it. When the conversation ends, release its reservations.
It ends within 2 s with status 0, whatever goes wrong. ` + "`saipost setup`" + ` installs it.`
	cmd.Example = `  echo '{"hook_event_name":"SessionStart","session_id":"1"}' | saipost hook --as bob`
	wake := cmd.Flags().Bool("wake", false, "instead wait for mail or a job, then write the notice to standard error and end with status 2")
	return a.serves(cmd, func(ctx context.Context, c *client.Client) error {
		h := hook.Hook{Client: c, Seat: a.Seat}
		if a.standsAside() {
			return nil
		}
		if !*wake {
			defer c.KeepOpen()()
			return h.Answer(ctx, a.Stdin, a.Stdout)
		}
		woken, err := h.Wake(ctx, a.Stdin, a.Stderr)
		if woken {
			return ErrWake
		}
		return err
	})
}
