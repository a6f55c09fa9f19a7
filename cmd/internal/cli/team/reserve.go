package team

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// reserving is one run of the command reserve.
type reserving struct {
	*front.App
	span         time.Duration
	job          string
	release, all bool

	client *client.Client
	in     postoffice.Conversation
	here   postoffice.Path
	paths  []postoffice.Path
}

func (a *app) reserve() *cobra.Command {
	cmd := front.Command("reserve [PATH...]", "Tell other seats which files you are working on, or list who holds what")
	cmd.Long = `Reserve files, folders or globs of this project, in all its worktrees: all of them, or none
if another holds any. It is advice: nothing is locked, but another agent is told before it
edits one. With no path, list the project's reservations.

A reservation ends when its time is up, or with the job or conversation that it was made in.
Reserving again extends it. The operator can release anyone's.`
	cmd.Example = `  saipost reserve --as w1 src/api.go docs/ 'web/**/*.{ts,css}' --for 30m
  saipost reserve
  saipost reserve --as w1 --release`
	r := &reserving{App: a.App}
	front.Flag(a.App, cmd, &r.span, "for", "hold them for this `span` (default: 1h)", leaseSpan)
	cmd.Flags().StringVar(&r.job, "job", "", "end them with the job of this `id` (default: the seat's taken jobs)")
	cmd.Flags().BoolVar(&r.release, "release", false, "end yours within the paths, or with no path in this project")
	cmd.Flags().BoolVar(&r.all, "all", false, "list or release your own in every project; for the operator, everybody's")
	return a.Calls(cmd, r.run)
}

func (r *reserving) run(ctx context.Context, c *client.Client, args []string) error {
	reserves := len(args) > 0 && !r.release
	switch {
	case !reserves && (r.span != 0 || r.job != ""):
		return refusal.Usage.New("--for and --job go with paths to reserve").
			WithHint("To extend a reservation, name it again.")
	case r.all && len(args) > 0:
		return refusal.Usage.New("--all takes no path").WithHint("`saipost reserve .` reserves all of a folder.")
	case reserves && isGuessedCommand(args[0]):
		return refusal.Usage.New("reserve has no command %s, and there is no such file", args[0]).
			WithHint("`saipost reserve` lists, and `saipost reserve --release` releases. For a new file, write ./%s.", args[0])
	}
	locator, err := project.NewLocator(c.Home(), "")
	if err != nil {
		return err
	}
	r.client, r.in = c, session.OfShell()
	r.here, err = locator.Here()
	if err != nil {
		return err
	}
	r.paths, err = locator.Patterns(args)
	if err != nil {
		return err
	}
	if len(args) == 0 && !r.all {
		r.paths = []postoffice.Path{r.here}
	}
	switch {
	case reserves:
		return r.reserve(ctx)
	case r.release:
		return r.end(ctx, len(args) > 0)
	}
	held, err := c.Reservations(ctx, postoffice.PathQuery{Conversation: r.in, Paths: r.paths})
	return r.answer(held, err)
}

// isGuessedCommand keeps `reserve release a.go` from reserving both words.
func isGuessedCommand(word string) bool {
	_, err := os.Lstat(word)
	return err != nil && slices.Contains([]string{"add", "list", "ls", "show", "status", "release", "renew"}, word)
}

func (r *reserving) reserve(ctx context.Context) error {
	asked := postoffice.Reserving{Conversation: r.in, Paths: r.paths}
	if r.job != "" {
		asked.Jobs = []string{r.job}
	}
	granted, err := r.client.Reserve(ctx, asked, r.span)
	return r.answer(granted, err)
}

func (r *reserving) answer(held []postoffice.Reservation, err error) error {
	result := struct {
		Items []postoffice.Reservation `json:"items"`
	}{held}
	return front.Answer(r.App, result, err, func(p *front.Page) {
		if len(held) == 0 {
			p.Line("Nothing is reserved.")
			return
		}
		p.Table("PATH", "HOLDER", "UNTIL")
		for _, each := range held {
			p.Row(project.Show(each.Path, r.here), each.Holder(), until(each))
		}
	})
}

func until(held postoffice.Reservation) string {
	if len(held.Jobs) == 0 {
		return when.Stamp(held.Until)
	}
	var jobs []string
	for _, id := range held.Jobs {
		jobs = append(jobs, id.Short())
	}
	return when.Stamp(held.Until) + ", or the end of job " + strings.Join(jobs, " and ")
}

func (r *reserving) end(ctx context.Context, named bool) error {
	done, err := r.client.Release(ctx, postoffice.Releasing{Conversation: r.in, Paths: r.paths, All: r.all})
	if !named {
		done.Kept = nil
	}
	return front.Answer(r.App, done, err, func(p *front.Page) {
		for _, each := range done.Released {
			p.Linef("Released %s.", r.describe(each))
		}
		if len(done.Released) == 0 {
			p.Line("There was nothing to release.")
		}
		for _, each := range done.Kept {
			p.Linef("Still reserved: %s, until %s.", r.describe(each), until(each))
		}
	})
}

func (r *reserving) describe(held postoffice.Reservation) string {
	return fmt.Sprintf("%s of %s", project.Show(held.Path, r.here), held.Holder())
}
