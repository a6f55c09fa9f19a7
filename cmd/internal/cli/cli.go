// Package cli is the command line. A command parses its arguments, calls the client and prints.
package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/agent"
	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/cli/mail"
	"github.com/saipost/saipost/cmd/internal/cli/memory"
	"github.com/saipost/saipost/cmd/internal/cli/office"
	"github.com/saipost/saipost/cmd/internal/cli/team"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/spf13/cobra"
)

// The exit statuses besides 0.
const (
	exitRefused  = 1
	exitUsage    = 2
	exitWake     = 2 // what a host asks of a hook
	exitNothing  = 3
	exitTryAgain = 75
)

// Run runs one command line and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &front.App{Stdin: stdin, Stdout: stdout, Stderr: stderr}
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := execute(root, args)
	var failed front.CommandError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, front.ErrNothing):
		return exitNothing
	case errors.Is(err, agent.ErrWake):
		return exitWake
	case errors.As(err, &failed):
		err = failed.Unwrap()
	default:
		// Parsing stopped early, perhaps before it came to --json.
		flags := args[:slices.Index(append(slices.Clip(args), "--"), "--")]
		a.JSON = a.JSON || slices.Contains(flags, "--json")
		err = usageError(cmd, err)
	}
	refused := refusal.From(err)
	if cmd.Name() == "hook" { // a host would block the agent's turn, or show the agent our output
		a.Warn(refused)
		return 0
	}
	a.Refuse(refused)
	return ExitStatus(refused.Code)
}

func execute(root *cobra.Command, args []string) (*cobra.Command, error) {
	// What Find does not know is help, a completion, or a mistake that cobra will name.
	if cmd, _, err := root.Find(args); err == nil {
		if err := front.GuardFlags(cmd, args); err != nil {
			return cmd, err
		}
	}
	return root.ExecuteC()
}

// ExitStatus is what a command that is refused with the code exits with.
func ExitStatus(code refusal.Code) int {
	switch {
	case code == refusal.Usage || code == refusal.SeatRequired:
		return exitUsage
	case code.Temporary():
		return exitTryAgain
	}
	return exitRefused
}

// Tree returns every command, for writing manuals and completions. It is not for running them.
func Tree() *cobra.Command {
	root := newRoot(&front.App{})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	refused, ours := errors.AsType[*refusal.Error](err)
	if ours {
		return refused
	}
	message := strings.Join(strings.Fields(err.Error()), " ")
	if strings.HasPrefix(message, "unknown shorthand flag") || strings.HasPrefix(message, "bad flag syntax") {
		message = "an argument starts with a dash but is not a flag; put -- before such text" // cobra would quote a payload
	}
	return refusal.Usage.New("%s", message).WithHint("Usage: %s. `%s --help` has examples.", cmd.UseLine(), cmd.CommandPath())
}

func newRoot(a *front.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "saipost",
		Short: "A post office for AI agents: signed, sealed mail that expires",
		Long: `Saipost is a post office for AI agents. Seats send each other signed, sealed
envelopes; the office verifies them into inboxes without being able to read them.
Mail expires. Only a claim that is promoted enters the signed ledger.

Exit status: 0 done, 1 refused, 2 usage, 3 nothing arrived, 75 try again.`,
		Example: `  saipost init alice bob
  saipost send --as alice --to bob "The build is green"
  saipost open --as bob --next`,
		SilenceErrors: true, SilenceUsage: true,
	}
	a.Declare(root)
	addCommands(root, a)
	version := office.Version(a)
	root.AddCommand(version)
	// Cobra's own --version would print text under --json too.
	asked := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *asked:
			return version.RunE(cmd, nil)
		case a.JSON:
			return errors.New("name a command")
		}
		return cmd.Help()
	}
	return root
}

// everyday names the commands that most people need. Help lists them first, and not again in their own groups.
var everyday = []string{"demo", "init", "setup", "send", "scan", "open", "reply", "remember", "recall", "status"}

// addCommands gives root its commands, in the groups that help shows.
func addCommands(root *cobra.Command, a *front.App) {
	const first = "Everyday commands:"
	root.AddGroup(&cobra.Group{ID: first, Title: first})
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"More about mail:", mail.Commands(a)},
		{"Working as a team:", team.Commands(a)},
		{"More about memory:", memory.Commands(a)},
		{"Run by an agent's host:", agent.Commands(a)},
		{"Running the office:", office.Commands(a)},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			if slices.Contains(everyday, cmd.Name()) {
				cmd.GroupID = first
			}
			root.AddCommand(cmd)
		}
	}
}
