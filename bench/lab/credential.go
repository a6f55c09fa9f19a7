package main

import (
	"context"
	"fmt"

	"github.com/saipost/saipost/bench/lab/internal/credential"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/spf13/cobra"
)

func (l lab) credential() *cobra.Command {
	group := &cobra.Command{Use: "credential", Short: "Keep an endpoint's secret in the keyring", Example: "  lab credential store credential://example/lab"}
	add := func(verb, short string, do func(credential.Handle) (string, error)) {
		group.AddCommand(does(&cobra.Command{Use: verb + " HANDLE", Short: short, Args: cobra.ExactArgs(1)}, func(_ context.Context, args []string) error {
			handle, err := credential.ParseHandle(args[0])
			if err != nil {
				return err
			}
			outcome, err := do(handle)
			if err == nil {
				fmt.Fprintf(l.stdout, "%s: %s\n", handle, outcome)
			}
			return err
		}))
	}
	add("store", "Ask for the secret at the terminal; storing again rotates it", func(h credential.Handle) (string, error) {
		if rotated, err := h.Store(l.ask); err != nil || rotated {
			return "rotated", err
		}
		return "stored", nil
	})
	add("status", "Say whether the keyring has the secret", func(h credential.Handle) (string, error) {
		secret, err := h.Load()
		return "provisioned in " + secret.Origin.Backend, err
	})
	add("delete", "Remove the secret", func(h credential.Handle) (string, error) {
		if absent, err := h.Delete(); err != nil || absent {
			return "absent", err
		}
		return "deleted", nil
	})
	return does(group, func(context.Context, []string) error { return refusal.Usage.New("give store, status or delete") })
}
