// Package front is what all commands share: the global flags, the way to the office, reading input and printing.
package front

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/pemfile"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// ErrNothing ends a command that has printed that no mail came.
var ErrNothing = errors.New("nothing arrived")

// App is one run of the program.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Home, Seat, Office, TLSCA string
	JSON                      bool

	steps      map[*cobra.Command][]func() error // see Before
	folder     string                            // the office's, once Calls has found it
	printed    bool
	damage     damageWatch
	unembedded *refusal.Error
}

// Declare gives the root command the global flags.
func (a *App) Declare(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.Home, "home", "", "the office's `folder` (or SAIPOST_HOME; default: saipost in your data folder)")
	flags.StringVar(&a.Seat, "as", "", "the `seat` to act as (or SAIPOST_SEAT)")
	flags.Var((*urls)(&a.Office), "office", "the `URL` of a daemon to use instead; with several, the first that works (or SAIPOST_OFFICE)")
	flags.StringVar(&a.TLSCA, "tls-ca", "", "a PEM `file` of certificates to trust for --office (or SAIPOST_TLS_CA)")
	flags.BoolVar(&a.JSON, "json", false, "print one JSON object, also for a refusal")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.readEnvironment(root) }
	a.CompleteSeats(root, "as")
}

// readEnvironment fills in what no flag gave. An empty flag is refused: with
// an unset variable, --as "$SEAT" would otherwise act as the operator.
func (a *App) readEnvironment(root *cobra.Command) error {
	for _, setting := range []struct {
		flag, inherited string
		value           *string
	}{
		{"home", os.Getenv("SAIPOST_HOME"), &a.Home},
		{"as", environmentSeats(), &a.Seat},
		{"office", os.Getenv("SAIPOST_OFFICE"), &a.Office},
		{"tls-ca", os.Getenv("SAIPOST_TLS_CA"), &a.TLSCA},
	} {
		if root.PersistentFlags().Changed(setting.flag) && strings.TrimSpace(*setting.value) == "" {
			return errors.New("--" + setting.flag + " is empty")
		}
		*setting.value = strings.TrimSpace(cmp.Or(*setting.value, setting.inherited))
	}
	return nil
}

// urls is a flag that may be repeated, and keeps its values with commas between.
type urls string

func (u *urls) String() string { return string(*u) }
func (*urls) Type() string     { return "string" }

func (u *urls) Set(value string) error {
	if *u != "" {
		value = string(*u) + "," + value
	}
	*u = urls(value)
	return nil
}

// Client returns the client that the global flags describe. It asks for a passphrase only through ask, which may be nil.
// It does the office's own sweeps only for the work of a command that may; cmd is nil for any other use.
func (a *App) Client(cmd *cobra.Command, ask keys.Asker) (*client.Client, error) {
	if err := a.checkOneSeat(); err != nil {
		return nil, err
	}
	options := client.Options{Home: a.Home, Seat: a.Seat, Office: a.Office, Ask: ask, Log: slog.New(slog.NewTextHandler(a.Stderr, nil))}
	options.NoSweep = cmd == nil || !maySweep(cmd)
	if a.TLSCA != "" {
		pem, err := Reading(a, a.TLSCA, pemfile.Read)
		if err != nil {
			return nil, err
		}
		options.RootCAs = x509.NewCertPool()
		if !options.RootCAs.AppendCertsFromPEM(pem) {
			return nil, refusal.FileUnreadable.New("%s holds no PEM certificate", a.TLSCA).WithHint("Give the daemon's certificate, or that of its issuer.")
		}
	}
	return client.New(options)
}

// release is set by the linker, in what cmd/release builds.
var release string

// Version is that of the release, or else what the go command took from git.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// UntilStopped ends at the first SIGTERM or interrupt. A second one kills the process.
func UntilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
