package cli

import (
	"context"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

func kindNames() (kinds []string) {
	for _, kind := range envelope.Kinds() {
		kinds = append(kinds, strings.ToLower(string(kind)))
	}
	return kinds
}

// The flags that these name are declared beside the call, so registering cannot fail.

func completeWords(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) completeSeats(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag, a.offering(seatNames))
	}
}

// offering completes from the office, and offers nothing rather than keep the shell waiting.
func (a *app) offering(list func(context.Context, *client.Client) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
		defer cancel()
		if a.readEnvironment(cmd.Root()) == nil {
			if c, err := a.client(); err == nil {
				words = list(ctx, c)
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func seatNames(ctx context.Context, c *client.Client) (words []string) {
	seats, _ := c.Seats(ctx)
	for _, seat := range seats {
		words = append(words, seat.Name)
	}
	return words
}

func unreadIDs(ctx context.Context, c *client.Client) (words []string) {
	page, _ := c.Scan(ctx, postoffice.Query{})
	for _, item := range page.Items {
		words = append(words, cobra.CompletionWithDesc(item.ID.Short(), item.From+": "+item.Topic))
	}
	return words
}
