package front

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// CommandError came from a command. Any other error is cobra's, about the arguments.
type CommandError struct{ error }

func (e CommandError) Unwrap() error { return e.error }

// Command starts a command. Unless it is given Args, it takes the arguments that use names.
func Command(use, short string) *cobra.Command { return &cobra.Command{Use: use, Short: short} }

// argsOf reads a usage line, in which NAME is needed, [NAME] is optional and NAME... repeats.
// TEXT is any number of words, and none if a file gives it. The value of a flag is no argument.
func argsOf(use string) cobra.PositionalArgs {
	least, most, repeats := 0, 0, false
	words := strings.Split(use, " ")
	for i, word := range words[1:] {
		if strings.HasPrefix(word, "--") || strings.HasPrefix(words[i], "--") || word == "|" {
			continue
		}
		most++
		repeats = repeats || strings.Contains(word, "...") || strings.Contains(word, "TEXT")
		if word[0] != '[' && word != "TEXT" {
			least++
		}
	}
	switch {
	case repeats:
		return cobra.MinimumNArgs(least)
	case most == 0:
		return cobra.NoArgs
	case least == most:
		return cobra.ExactArgs(most)
	case least == 0:
		return cobra.MaximumNArgs(most)
	}
	return cobra.RangeArgs(least, most)
}

// Group is a command that only holds others.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use + " COMMAND", Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
			return errors.New("name one of its commands")
		}
		return cmd.Help()
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// Before adds a step that runs ahead of cmd's work, once its command line has been accepted.
// Steps run in the order that they were added, and the first refusal ends the command.
func (a *App) Before(cmd *cobra.Command, step func() error) {
	if a.steps == nil {
		a.steps = map[*cobra.Command][]func() error{}
	}
	a.steps[cmd] = append(a.steps[cmd], step)
}

// Runs gives cmd its work.
func (a *App) Runs(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	return guarded(cmd, func(ctx context.Context, args []string) error {
		if err := a.prepare(cmd); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

func (a *App) prepare(cmd *cobra.Command) error {
	for _, step := range a.steps[cmd] {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func guarded(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return argsOf(cmd.Use)(cmd, args) }
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := crash.Guard(func() error { return run(cmd.Context(), args) })
		if err != nil {
			return CommandError{err}
		}
		return nil
	}
	return cmd
}

// Calls gives cmd work that needs the office. With no daemon, its calls share one opening of the store.
func (a *App) Calls(cmd *cobra.Command, run func(ctx context.Context, c *client.Client, args []string) error) *cobra.Command {
	return guarded(cmd, func(ctx context.Context, args []string) error {
		c, err := a.Client(cmd, keys.AskAtTerminal)
		if err != nil {
			return err
		}
		defer c.Close()
		defer c.KeepOpen()()
		a.damage = damageWatch{client: c, inJSON: a.JSON}
		a.folder = c.Home()
		ctx = client.OnUnembedded(ctx, a.Unembedded)
		err = a.prepare(cmd)
		if err == nil {
			err = nameSort(ctx, cmd, c, run(ctx, c, args))
		}
		if err == nil || errors.Is(err, ErrNothing) { // one that failed may be run again, for the same mail
			defer c.SweepIfDue(ctx)
		}
		damage := a.damage.warning()
		if damage != nil && !errors.Is(err, refusal.JournalDamaged) && !errors.Is(err, refusal.LedgerBroken) {
			a.Warn(damage)
		}
		return err
	})
}

// sparesMail lists the commands that promise to change nothing, or with which people save mail or look into a fault.
// A hook has no time to spare.
var sparesMail = []string{
	"saipost sweep", "saipost status", "saipost check", "saipost health", "saipost keep", "saipost web", "saipost hook",
}

// maySweep reports whether a sweep that is due may run during or after the command's own work.
func maySweep(cmd *cobra.Command) bool {
	dryRun, _ := cmd.Flags().GetBool("dry-run") // most commands have no such flag
	return !dryRun && !slices.Contains(sparesMail, cmd.CommandPath())
}
