package store

import (
	"context"
	"errors"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// EachPage visits all of an office's mail in order, at most size rows at a time.
func EachPage(ctx context.Context, s Mail, size int, visit func(Rows) error) error {
	span := Span{Inbox: Everyone, State: postoffice.AnyState, Limit: size}
	for ctx.Err() == nil {
		page, err := s.Inbox(ctx, span)
		if err == nil {
			err = visit(page)
		}
		if err != nil || len(page.Rows) < size {
			return err
		}
		span.After = page.Rows[size-1].Ordinal
	}
	return ctx.Err()
}

// EachAccount visits the legacy entries of these seats, each with its bytes or with why they cannot be read.
func EachAccount(ctx context.Context, s Legacies, seats []roster.Seat, visit func(Legacy, []byte, error) error) error {
	for _, seat := range seats {
		entries, err := s.Adopted(ctx, seat.Name, envelope.Hash{})
		for i := 0; i < len(entries) && err == nil; i++ {
			_, sealed, unreadable := s.Account(ctx, seat.Name, entries[i].ID)
			err = visit(entries[i], sealed, unreadable)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EachHeld visits the quarantine's entries, oldest first. One that cannot be read has only its id, and the reason.
func EachHeld(ctx context.Context, s Quarantine, visit func(postoffice.QuarantineEntry, []byte, error) error) error {
	ids, _, err := s.Held(ctx)
	for i := 0; i < len(ids) && err == nil; i++ {
		entry, raw, unreadable := s.Entry(ctx, ids[i])
		entry.ID = ids[i]
		if !errors.Is(unreadable, refusal.UnknownEnvelope) { // or else it was dropped since it was listed
			err = visit(entry, raw, unreadable)
		}
	}
	return err
}
