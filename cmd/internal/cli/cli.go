// Package cli is the command line. A command parses its arguments, calls the client and prints.
package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// The exit statuses besides 0.
const (
	exitRefused  = 1
	exitUsage    = 2
	exitNothing  = 3
	exitTryAgain = 75
)

// errNothing ends a command that has printed that no mail came.
var errNothing = errors.New("nothing arrived")

// app is one run of the program.
type app struct {
	printer
	stdin                     io.Reader
	home, seat, office, tlsCA string
}

// Run runs one command line and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{printer: printer{stdout: stdout, stderr: stderr}, stdin: stdin}
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteC()
	var failed commandError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errNothing):
		return exitNothing
	case errors.As(err, &failed):
		err = failed.error
	default:
		// Parsing stopped early, perhaps before it came to --json.
		flags := args[:slices.Index(append(slices.Clip(args), "--"), "--")]
		a.json = a.json || slices.Contains(flags, "--json")
		err = usageError(cmd, err)
	}
	refused := refusal.From(err)
	a.refusal(refused)
	switch {
	case refused.Code == refusal.Usage || refused.Code == refusal.SeatRequired || refused.Code == refusal.PolicyRequired:
		return exitUsage
	case refused.Code.Temporary():
		return exitTryAgain
	}
	return exitRefused
}

// commandError came from a command. Any other error is cobra's, about the arguments.
type commandError struct{ error }

func (e commandError) Unwrap() error { return e.error }

func usageError(cmd *cobra.Command, err error) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	if strings.HasPrefix(message, "unknown shorthand flag") || strings.HasPrefix(message, "bad flag syntax") {
		message = "an argument starts with a dash but is not a flag; put -- before such text" // cobra would quote a payload
	}
	return refusal.Usage.New("%s", message).WithHint("Usage: %s. `%s --help` has examples.", cmd.UseLine(), cmd.CommandPath())
}

func (a *app) root() *cobra.Command {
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
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.home, "home", "", "the office's `folder` (or SAIPOST_HOME; default: saipost in your data folder)")
	flags.StringVar(&a.seat, "as", "", "the `seat` to act as (or SAIPOST_SEAT; default: the operator)")
	flags.StringVar(&a.office, "office", "", "the `URL` of a daemon to use instead (or SAIPOST_OFFICE)")
	flags.StringVar(&a.tlsCA, "tls-ca", "", "a PEM `file` of certificates to trust for --office (or SAIPOST_TLS_CA)")
	flags.BoolVar(&a.json, "json", false, "print one JSON object, also for a refusal")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.readEnvironment(root) }
	a.completeSeats(root, "as")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Getting started:", []*cobra.Command{a.demo(), a.init(), a.seatGroup()}},
		{"Mail:", []*cobra.Command{a.send(), a.scan(), a.wait(), a.open(), a.trace(), a.note(), a.keep(), a.dismiss(), a.interestGroup(), a.deliver(), a.envelopeGroup()}},
		{"Memory:", []*cobra.Command{a.promote(), a.ledgerGroup(), a.recordGroup(), a.spaceGroup(), a.importGroup()}},
		{"Running the office:", []*cobra.Command{a.serve(), a.status(), a.sweep(), a.check(), a.quarantineGroup()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.version())
	return root
}

// readEnvironment fills in what no flag gave. An empty flag is refused: with
// an unset variable, --as "$SEAT" would otherwise act as the operator.
func (a *app) readEnvironment(root *cobra.Command) error {
	for flag, variable := range map[string]string{"home": "SAIPOST_HOME", "as": "SAIPOST_SEAT", "office": "SAIPOST_OFFICE", "tls-ca": "SAIPOST_TLS_CA"} {
		f := root.PersistentFlags().Lookup(flag)
		if f.Changed && strings.TrimSpace(f.Value.String()) == "" {
			return errors.New("--" + flag + " is empty")
		}
		if err := f.Value.Set(strings.TrimSpace(cmp.Or(f.Value.String(), os.Getenv(variable)))); err != nil {
			return err
		}
	}
	return nil
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use + " COMMAND", Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
			return errors.New("name one of its commands")
		}
		return cmd.Help()
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// runs gives cmd its work.
func runs(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := run(cmd.Context(), args); err != nil {
			return commandError{err}
		}
		return nil
	}
	return cmd
}

// calls gives cmd work that needs the office.
func (a *app) calls(cmd *cobra.Command, run func(ctx context.Context, c *client.Client, args []string) error) *cobra.Command {
	return runs(cmd, func(ctx context.Context, args []string) error {
		c, err := a.client()
		if err != nil {
			return err
		}
		defer c.Close()
		return run(ctx, c, args)
	})
}

func (a *app) client() (*client.Client, error) {
	options := client.Options{Home: a.home, Seat: a.seat, Office: a.office, Log: slog.New(slog.NewTextHandler(a.stderr, nil))}
	if a.tlsCA != "" {
		const maxPEM = 4 << 20
		pem, err := a.readFile(a.tlsCA, maxPEM)
		if err != nil {
			return nil, err
		}
		if options.RootCAs = x509.NewCertPool(); !options.RootCAs.AppendCertsFromPEM(pem) {
			return nil, refusal.FileUnreadable.New("%s holds no PEM certificate", a.tlsCA).WithHint("Give the daemon's certificate, or that of its issuer.")
		}
	}
	return client.New(options)
}
