package mcp

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// wake counts the end of a wait for mail, which gives the model a turn as a hook's wake does.
// Only the limit fails it: no other fault is worth keeping mail back for.
func (s *server) wake(ctx context.Context, mail ...postoffice.Item) error {
	_, err := s.client.SpendWake(ctx, mail...)
	if !errors.Is(err, refusal.RateLimited) {
		return nil
	}
	return refusal.From(err).WithHint("You may be in a loop with other agents. Do not wait or reply again: " +
		"end your turn, and tell your user. Your mail is kept.")
}
