package front

import (
	"context"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// StrayRecipients returns the seats and @lists that start a command's text and are not in to, as w2 does in
// "--to w1 w2 hi". A text that is one argument, or that comes after --, has none.
func StrayRecipients(ctx context.Context, cmd *cobra.Command, c *client.Client, space string, to []string) []string {
	words := cmd.Flags().Args()
	switch {
	case cmd.ArgsLenAtDash() >= 0:
		words = words[:cmd.ArgsLenAtDash()]
	case len(words) > 0:
		words = words[:len(words)-1] // the last is text, whatever it says
	}
	var stray []string
	for _, word := range words {
		for _, name := range Names([]string{word}) {
			isIt := func(other string) bool { return strings.EqualFold(name, other) }
			if slices.ContainsFunc(to, isIt) || slices.ContainsFunc(stray, isIt) {
				continue
			}
			if strings.Contains(word, " ") || !canBeWrittenTo(ctx, c, space, name) {
				return stray
			}
			stray = append(stray, name)
		}
	}
	return stray
}

// canBeWrittenTo is false if the office does not answer: the command then reports that itself, or queues its mail.
func canBeWrittenTo(ctx context.Context, c *client.Client, space, name string) bool {
	if strings.HasPrefix(name, "@") {
		_, err := c.Team(space).List(ctx, name)
		return err == nil
	}
	if envelope.CheckSeat(name) != nil {
		return false
	}
	who, err := c.Who(ctx, client.WhoQuery{Seats: []string{name}})
	return err == nil && slices.ContainsFunc(who.Seats, func(seat postoffice.SeatPresence) bool { return !seat.Retired })
}

// RefuseStray is the refusal of what StrayRecipients found. remedy says how to reach them too.
func RefuseStray(stray []string, remedy string) error {
	return refusal.Usage.New("%s could be a recipient, or the start of the text", stray[0]).
		WithHint("%s If it starts your text, put all of that in quotes.", remedy)
}
