package store

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
)

// Holds keeps what the readers of each seat are busy with. Every process that uses the store sees the same holds,
// but they wait for no disk, so a power loss may drop them. No backup or move carries them.
type Holds interface {
	MailHolds(ctx context.Context, seat string) ([]MailHold, error)
	// ChangeMailHolds replaces a seat's holds with what change makes of them. Changes take turns.
	// change owns the slice that it is given, and may run more than once.
	ChangeMailHolds(ctx context.Context, seat string, change func([]MailHold) []MailHold) error
}

// MailHold keeps mail for one reader, for a short while.
type MailHold struct {
	ID envelope.Hash `json:"id"`
	// AnswerFrom, if set, has it hold the answers of that seat to the message, and not the message.
	AnswerFrom string    `json:"answer_from,omitempty"`
	Ordinal    int64     `json:"ordinal,omitempty"` // of a held message in its inbox, if known
	Reader     string    `json:"reader"`
	Until      time.Time `json:"until"`
}
