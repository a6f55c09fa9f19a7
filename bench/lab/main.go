// Lab runs registered experiments on how models read what Saipost carries. docs/lab.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := lab{os.Stdout, os.Stderr, keys.AskAtTerminal}.execute(ctx, os.Args[1:])
	stop()
	os.Exit(status)
}

type lab struct {
	stdout, stderr io.Writer
	ask            keys.Asker
}

// execute returns the exit status: 0 done, 1 refused, 2 usage.
func (l lab) execute(ctx context.Context, args []string) int {
	root := &cobra.Command{Use: "lab", Short: "Run registered experiments against an OpenAI-compatible endpoint", SilenceErrors: true, SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(l.register(), l.run(), l.report(), l.credential())
	root.SetArgs(args)
	root.SetOut(l.stdout)
	root.SetErr(l.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	var refused *refusal.Error
	if !errors.As(err, &refused) { // then it is the parser's
		refused = refusal.Usage.New("%v", err)
	}
	status := 1
	if refused.Code == refusal.Usage {
		status, refused = 2, refused.WithHint("See `%s --help`.", cmd.CommandPath())
	}
	fmt.Fprintf(l.stderr, "lab: %s\n%s\n", inert.Line(refused.Error()), inert.Line(refused.Hint))
	return status
}

// does gives a command its work, all of whose errors have a code.
func does(cmd *cobra.Command, work func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := work(cmd.Context(), args)
		if refused := (*refusal.Error)(nil); err != nil && !errors.As(err, &refused) {
			return refusal.From(err).WithHint("Check the folder's path and permissions, and that its disk has room.")
		}
		return err
	}
	return cmd
}
