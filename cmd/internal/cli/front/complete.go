package front

import (
	"context"
	"time"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// The flags that these name are declared beside the call, so registering cannot fail.

// CompleteWords offers fixed words for a flag.
func CompleteWords(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// CompleteSeats offers the office's seats for flags.
func (a *App) CompleteSeats(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag, a.Offering(SeatNames))
	}
}

// Offering completes from the office, and offers nothing rather than keep the shell waiting.
func (a *App) Offering(list func(context.Context, *client.Client) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
		defer cancel()
		if a.readEnvironment(cmd.Root()) == nil {
			if c, err := a.Client(nil, nil); err == nil {
				words = list(ctx, c)
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// SeatNames is for Offering.
func SeatNames(ctx context.Context, c *client.Client) (words []string) {
	seats, _ := c.Seats(ctx)
	for _, seat := range seats {
		words = append(words, seat.Name)
	}
	return words
}

// UnreadIDs is for Offering.
func UnreadIDs(ctx context.Context, c *client.Client) (words []string) {
	page, _ := c.Scan(ctx, postoffice.Query{Peek: true})
	for _, item := range page.Items {
		words = append(words, cobra.CompletionWithDesc(item.ID.Short(), item.From+": "+Topic(item.Topic, item.Urgent)))
	}
	return words
}

// Words lists values for completion.
func Words[T ~string](values []T) (list []string) {
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}
