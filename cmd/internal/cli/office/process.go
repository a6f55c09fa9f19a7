package office

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/demo"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/spf13/cobra"
)

func (a *app) serve() *cobra.Command {
	cmd := front.Command("serve", "Run the daemon")
	cmd.Long = `Run the daemon until SIGTERM or Ctrl-C. It answers on office.sock in the office,
where other commands find it by themselves, and logs to standard error.

No command needs it. It makes a busy office faster, wakes waiters at once, and can
serve other machines. It sweeps as often as the office is set to: see ` + "`saipost status`" + `.

With --database the office lives in PostgreSQL, and any number of daemons serve it,
each from a home that needs only keys/office.key. Commands then need a daemon.`
	cmd.Example = `  saipost serve
  saipost serve --listen 127.0.0.1:7440 --metrics 127.0.0.1:7441
  saipost serve --listen :7440 --tls-cert office.pem --tls-key office-key.pem
  saipost serve --database postgres://saipost@db1.example,db2.example/saipost`
	var options server.Options
	var level slog.Level
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "", "also listen on TCP at `HOST:PORT`; off loopback it needs TLS")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "the certificate, as a PEM `file`")
	flags.StringVar(&options.TLSKey, "tls-key", "", "its private key, as a PEM `file`")
	flags.StringVar(&options.Metrics, "metrics", "", "serve /metrics and /healthz at `HOST:PORT`; off loopback it needs TLS and a token")
	flags.StringVar(&options.MetricsTokenFile, "metrics-token-file", "", "a `file` with the bearer token that /metrics demands")
	database := databaseFlag(cmd, "serve the office in this PostgreSQL database, a `DSN`")
	flags.StringVar(&options.Vectors, "vectors", "", "with --database, `what` searches vectors: auto (the default), pgvector or local")
	front.CompleteWords(cmd, "vectors", "auto", "pgvector", "local")
	front.Flag(a.App, cmd, &options.SweepEvery, "sweep-every", "sweep at the start, and again after each `span`, whatever config.toml says", when.Span)
	flags.TextVar(&level, "log-level", slog.LevelInfo, "the `level` to log from: debug (every request), info, warn or error")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return a.Runs(cmd, func(ctx context.Context, _ []string) error {
		options.Home, options.Log = a.Home, slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: level, ReplaceAttr: inUTC}))
		slog.SetDefault(options.Log) // where panics are logged
		var metrics string
		var warnings []string
		options.Database, options.Warn = database(), func(weakness string) { warnings = append(warnings, weakness) }
		options.MetricsReady = func(at net.Addr) { metrics = at.String() }
		options.Ready = func(tcp net.Addr) { a.announce(tcp, metrics, warnings) }
		ctx, stop := front.UntilStopped(ctx)
		defer stop()
		front.PaceCollector()
		return server.Run(ctx, options)
	})
}

func inUTC(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindTime {
		attr.Value = slog.TimeValue(attr.Value.Time().In(time.UTC))
	}
	return attr
}

// announce prints serve's one object under --json, which tells a script that the daemon is ready.
func (a *app) announce(tcp net.Addr, metrics string, warnings []string) {
	ready := struct {
		PID      int      `json:"pid"`
		Listen   string   `json:"listen,omitempty"`
		Metrics  string   `json:"metrics,omitempty"`
		Warnings []string `json:"warnings,omitempty"`
	}{PID: os.Getpid(), Metrics: metrics, Warnings: warnings}
	if tcp != nil {
		ready.Listen = tcp.String()
	}
	if a.JSON || len(warnings) > 0 {
		_ = front.Show(a.App, ready, func(p *front.Page) { // the daemon serves whether or not anyone reads this
			for _, warning := range warnings {
				p.Linef("WARNING  %s", warning)
			}
		})
	}
}

func (a *app) demo() *cobra.Command {
	cmd := front.Command("demo", "Carry real mail through a real daemon, in a scratch office")
	cmd.Long = `Carry real mail and jobs through a real daemon, showing each command and checking its result.
It works in a temporary folder, which it removes, and touches no office of yours.`
	cmd.Example = "  saipost demo\n  saipost demo --web"
	inBrowser := cmd.Flags().Bool("web", false, "fill a scratch office instead, serve its reading room until Ctrl-C, and leave it to explore")
	workIn := cmd.Flags().String(demo.WorkFlag, "", "be a worker of the demo in this `folder`")
	_ = cmd.Flags().MarkHidden(demo.WorkFlag) // declared above
	return a.Runs(cmd, func(ctx context.Context, _ []string) error {
		ctx, stop := front.UntilStopped(ctx)
		defer stop()
		if *workIn != "" {
			return demo.Work(ctx, *workIn, a.Seat, a.Stdin, a.Stdout)
		}
		if *inBrowser {
			return a.demoWeb(ctx)
		}
		transcript := a.Stdout
		if a.JSON {
			transcript = io.Discard
		}
		if err := demo.Run(ctx, transcript); err != nil {
			return refusal.DemoFailed.New("%v", err)
		}
		return a.showOK(nil, "Every step did what it should. For an office of your own: saipost init alice bob")
	})
}

// Version returns the command that prints the version.
func Version(a *front.App) *cobra.Command {
	cmd := front.Command("version", "Print the version")
	cmd.Example = "  saipost version"
	return a.Runs(cmd, func(context.Context, []string) error {
		return front.Show(a, struct {
			Version string `json:"version"`
			Go      string `json:"go"`
		}{front.Version(), runtime.Version()}, func(p *front.Page) { p.Linef("saipost %s, built with %s", front.Version(), runtime.Version()) })
	})
}
