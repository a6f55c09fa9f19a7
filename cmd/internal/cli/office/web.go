package office

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/demo"
	"github.com/saipost/saipost/cmd/internal/web"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func (a *app) web() *cobra.Command {
	cmd := front.Command("web", "Serve the reading room: traffic and the ledger, in a browser")
	cmd.Long = `Serve the reading room until SIGTERM or Ctrl-C, and print a link that lets one browser in.
It only reads, and never shows a payload. With --as it shows what that seat may see.`
	cmd.Example = `  saipost web
  saipost web --as builder --listen 127.0.0.1:7442
  saipost web --listen :7442 --tls-cert office.pem --tls-key office-key.pem`
	var options web.Options
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "", "listen at `HOST:PORT` (default: a free port on 127.0.0.1); off loopback it needs TLS")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "the certificate, as a PEM `file`")
	flags.StringVar(&options.TLSKey, "tls-key", "", "its private key, as a PEM `file`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	space := a.SpaceFlag(cmd, "the `space` to show first (default: the seat's, or with no seat this project's)")
	return a.Calls(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		for _, name := range []string{"home", "office", "tls-ca"} {
			if flag := cmd.Flag(name); flag.Changed {
				options.Flags = append(options.Flags, "--"+name, flag.Value.String())
			}
		}
		options.Client, options.Seat, options.DefaultSpace = c, a.Seat, *space
		options.Ready = func(link string) error { return a.showLink(link, c.Office()) }
		ctx, stop := front.UntilStopped(ctx)
		defer stop()
		return web.Run(ctx, options)
	})
}

func (a *app) showLink(link, office string) error {
	return front.Show(a.App, struct {
		URL    string `json:"url"`
		Office string `json:"office"`
	}{link, office}, func(p *front.Page) {
		p.Linef("The reading room of %s is open until Ctrl-C. This link lets one browser in:", office)
		p.Line("")
		p.Line("  " + link)
	})
}

// demoWeb leaves its office behind, unless that could not be filled.
func (a *app) demoWeb(ctx context.Context) error {
	const bustle = 10 * time.Minute
	home, err := os.MkdirTemp("", "saipost-demo-")
	if err != nil {
		return err
	}
	sample, err := demo.Populate(ctx, home)
	if err != nil {
		return refusal.DemoFailed.New("%v", errors.Join(err, os.RemoveAll(home)))
	}
	var writers sync.WaitGroup
	defer writers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	writers.Go(func() {
		if err := sample.Bustle(ctx, bustle); err != nil {
			a.Warn(refusal.From(err))
		}
	})
	return web.Run(ctx, web.Options{Client: sample.Operator, Flags: []string{"--home", home}, Ready: func(link string) error {
		a.Remark("five sample seats write to each other for " + when.Rough(bustle) + ". The office stays until you delete it: saipost web --home " + home)
		return a.showLink(link, home)
	}})
}
