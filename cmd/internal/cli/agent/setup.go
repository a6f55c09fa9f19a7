package agent

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/setup"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) setup() *cobra.Command {
	cmd := front.Command("setup claude|codex|gemini --as SEAT", "Connect an agent's host to a seat, and make both seat and office if needed")
	cmd.Long = `Add a seat's MCP server and hooks to the settings of Claude Code, Codex or Gemini CLI in
this project, and make the seat and the office if they are missing.

A project is a repository with all its worktrees, or a plain folder. It gets a space of
the ledger to itself, and the seats that setup makes keep their memories, decisions and
documents there. A seat that exists stays in its space, unless --space moves it.

Your other settings stay as they are. It is safe to repeat. If one host has several
seats in a project, start it with SAIPOST_ONLY=SEAT, and Codex with --no-daemon too.`
	cmd.Example = "  saipost setup claude --as alice\n  saipost setup codex --as bob --dry-run\n  saipost setup gemini --as carol --undo\n  saipost setup claude --as dana --space shop"
	cmd.ValidArgs = front.Words(setup.Hosts())
	var r setup.Request
	flags := cmd.Flags()
	flags.StringVar(&r.Project, "project", "", "the project's `folder` (default: this one)")
	flags.BoolVar(&r.User, "user", false, "change your own settings instead, for every project")
	flags.BoolVar(&r.Undo, "undo", false, "take the seat's settings out again; the seat and its mail stay")
	dryRun := flags.Bool("dry-run", false, "show what would change, and change nothing")
	space := flags.String("space", "", "put the seat and the project in this `space`, such as another project's, to share it")
	cmd.MarkFlagsMutuallyExclusive("project", "user")
	cmd.MarkFlagsMutuallyExclusive("space", "undo")
	return a.Runs(cmd, func(ctx context.Context, args []string) (err error) {
		if a.Seat == "" {
			return refusal.SeatRequired.New("a host is set up for one seat")
		}
		r.Seat = a.Seat
		seat, err := a.Client(nil, nil)
		if err != nil {
			return err
		}
		defer seat.Close()
		a.Seat = "" // only the operator makes a seat
		operator, err := a.Client(nil, nil)
		if err != nil {
			return err
		}
		defer operator.Close()
		result := setupResult{Seat: r.Seat, DryRun: *dryRun}
		if result.Plan, err = a.plan(&r, args[0], operator); err != nil {
			return err
		}
		places := placer{Request: r, operator: operator, seat: seat, remote: a.Office != ""}
		if *space != "" {
			places.space, err = roster.ParseSpace(*space)
		}
		switch {
		case err != nil || r.Undo:
		case *dryRun:
			result.placement, err = places.preview(ctx)
			result.Created = false
		default:
			result.placement, err = places.place(ctx)
		}
		if !*dryRun && err == nil {
			err = result.Apply()
		}
		return front.Answer(a.App, result, err, func(p *front.Page) { result.describe(p, r, operator.Office()) })
	})
}

// plan names the office in full, as a host passes on neither our folder nor all of our environment.
func (a *app) plan(r *setup.Request, host string, c *client.Client) (_ setup.Plan, err error) {
	if r.Host, err = setup.ParseHost(host); err != nil {
		return setup.Plan{}, err
	}
	if r.Program, err = program(); err != nil {
		return setup.Plan{}, err
	}
	r.Flags = []string{"--home", c.Home()}
	if a.Office != "" {
		r.Flags = append(r.Flags, "--office", c.Office())
	}
	if a.TLSCA != "" {
		path, err := filepath.Abs(a.TLSCA)
		if err != nil {
			return setup.Plan{}, err
		}
		r.Flags = append(r.Flags, "--tls-ca", path)
	}
	return setup.Make(*r)
}

// program prefers the name that we were run by, which an upgrade keeps while the file behind a link moves.
func program() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return os.Executable()
}

type setupResult struct {
	setup.Plan
	Seat string `json:"seat"`
	placement
	DryRun bool `json:"dry_run"`
}

func (s setupResult) describe(p *front.Page, r setup.Request, office string) {
	if s.Created {
		p.Linef("Added the seat %s to the office in %s.", s.Seat, office)
	}
	if !r.Undo {
		s.placement.describe(p, r)
	}
	for _, change := range s.Changes {
		if !s.DryRun {
			p.Linef("%s %s", map[setup.Action]string{setup.Create: "Created", setup.Update: "Updated", setup.Remove: "Removed"}[change.Action], change.Path)
			continue
		}
		p.Linef("Would %s %s", change.Action, change.Path)
		for _, line := range change.Removed {
			p.Line("  - " + line)
		}
		for _, line := range change.Added {
			p.Line("  + " + line)
		}
	}
	switch {
	case len(s.Changes) == 0 && r.Undo:
		p.Linef("%s has no settings for %s here; nothing was changed.", r.Host.Title(), s.Seat)
	case len(s.Changes) == 0 && (!s.DryRun || s.MovedFrom == ""):
		p.Linef("%s is set up for %s already.", r.Host.Title(), s.Seat)
	case s.DryRun:
		p.Line("Nothing was changed.")
		return
	}
	for _, step := range s.Next {
		p.Line("Next: " + step)
	}
}
