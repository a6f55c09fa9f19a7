package main

import (
	"context"
	"fmt"
	"time"

	"github.com/saipost/saipost/bench/lab/internal/chat"
	"github.com/saipost/saipost/bench/lab/internal/credential"
	"github.com/saipost/saipost/bench/lab/internal/study"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/spf13/cobra"
)

type runOptions struct {
	endpoint, handle, variable string
	noSecret, dryRun, json     bool
	timeout, pause             time.Duration
}

func (l lab) run() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run FOLDER", Short: "Make a registration's calls, once, and report on them", Args: cobra.ExactArgs(1),
		Example: "  lab run study-1 --dry-run\n  lab run study-1 --endpoint https://models.example/v1 --credential credential://example/lab",
	}
	var o runOptions
	flags := cmd.Flags()
	flags.StringVar(&o.endpoint, "endpoint", "", "the `URL` before /chat/completions; there is no default")
	flags.StringVar(&o.handle, "credential", "", "the `handle` of the endpoint's secret in the keyring")
	flags.StringVar(&o.variable, "secret-env", "", "take the secret from this `variable` instead")
	flags.BoolVar(&o.noSecret, "no-secret", false, "send no secret")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the registration and show its prompts and calls; call nothing, and read no secret")
	flags.BoolVar(&o.json, "json", false, "print the report as one JSON object")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Minute, "for each call, up to 1h")
	flags.DurationVar(&o.pause, "pause", 0, "between two calls, up to 1h")
	cmd.MarkFlagsMutuallyExclusive("credential", "secret-env", "no-secret")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "json")
	return does(cmd, func(ctx context.Context, args []string) error { return l.runIn(ctx, study.Folder(args[0]), o) })
}

func (l lab) runIn(ctx context.Context, f study.Folder, o runOptions) error {
	address, secret, err := o.destination()
	if err != nil {
		return err
	}
	e, plan, err := registered(f)
	if err == nil {
		plan, err = study.Confirm(e, plan)
	}
	if err == nil {
		err = f.CheckNotRun()
	}
	if err != nil {
		return err
	}
	if o.dryRun {
		l.rehearse(e, plan)
		return nil
	}
	runner := study.Runner{Experiment: e, Plan: plan, Endpoint: chat.Endpoint{Address: address, Timeout: o.timeout}, Pause: o.pause}
	if runner.Endpoint.Secret, err = secret(); err != nil {
		return err
	}
	runner.Progress = func(number int, c study.Call) {
		outcome := "replied"
		if c.Error != nil {
			outcome = inert.Line(c.Error.Error())
		} else if c.Reply == nil {
			outcome = "skipped"
		}
		fmt.Fprintf(l.stderr, "%d/%d %s: %s\n", number, plan.Budget.Calls, describe(c.Step), outcome)
	}
	if err := runner.Run(ctx, f); err != nil {
		return err
	}
	return l.reportOn(f, o.json)
}

// destination checks the flags, and reads no secret yet. A dry run may leave out the endpoint and the secret's source.
func (o runOptions) destination() (address chat.Address, secret func() (credential.Secret, error), err error) {
	switch {
	case o.timeout <= 0 || o.pause < 0 || max(o.timeout, o.pause) > time.Hour:
		return address, nil, refusal.Usage.New("--timeout must be above 0, --pause at least 0, and neither over 1h")
	case o.endpoint == "" && !o.dryRun:
		return address, nil, refusal.Usage.New("name an --endpoint: there is no default")
	case o.handle != "":
		handle, err := credential.ParseHandle(o.handle)
		if err != nil {
			return address, nil, err
		}
		secret = handle.Load
	case o.variable != "":
		secret = func() (credential.Secret, error) { return credential.FromVariable(o.variable) }
	case o.noSecret:
		secret = func() (credential.Secret, error) { return credential.None(), nil }
	case !o.dryRun:
		return address, nil, refusal.Usage.New("name the secret's --credential, or else give --secret-env or --no-secret")
	}
	if o.endpoint != "" {
		address, err = chat.ParseAddress(o.endpoint, o.handle != "" || o.variable != "")
	}
	return address, secret, err
}

func describe(s study.Step) string {
	return fmt.Sprintf("round %d, %s, %s, to %s", s.Round, s.Case, s.Prompt, s.Model)
}

func (l lab) rehearse(e study.Experiment, p study.Plan) {
	for _, c := range p.Cases {
		for _, prompt := range c.Prompts {
			fmt.Fprintf(l.stdout, "%s, %s, %s\n%s\n", c.Name, prompt.Name, prompt.Digest, inert.Block(prompt.Text, 0))
		}
	}
	for i, step := range e.Steps(p) {
		fmt.Fprintf(l.stdout, "%d. %s\n", i+1, describe(step))
	}
	fmt.Fprintf(l.stdout, "\n%s\nThis was a dry run: nothing was called.\n", summary(p))
}
