package store

import (
	"context"

	"github.com/saipost/saipost/envelope"
)

// Transactions is all that the rules of mail ask of a store.
//
// A function that is handed a transaction may run more than once, so it keeps nothing from an earlier run.
// It judges first and writes last: once it has written, it fails only with the error of a write.
type Transactions interface {
	// Update commits all that change writes or, if it fails, nothing. Until then nothing else changes what is in scope.
	// A nil error means that what it wrote, and what it saw, survives power loss.
	Update(ctx context.Context, scope Scope, change func(Tx) error) error
	// UpdateEach is one Update for each of the arriving messages, in order, with that message as its scope.
	// They share commits, with each other and with those of other callers.
	UpdateEach(ctx context.Context, arriving []Carried, change func(tx Tx, i int) error) []error
	// SentUnder is Reader.SentUnder, and returns only what survives power loss.
	SentUnder(ctx context.Context, from string, key envelope.Hash) ([]Sent, error)
}

// Scope names what a transaction may change. A store that is shared locks that, and reads it in one round trip.
type Scope struct {
	// Arriving is the mail that may be added or healed, with the traffic of its senders and recipients.
	Arriving []Carried
}

// Reader reads rows. A read that fails finds nothing, and its error is the result of the whole transaction.
type Reader interface {
	// Message returns a message in any state.
	Message(id envelope.Hash) (m Message, found bool)
	// SentUnder returns what a seat sent under an idempotency key, one message for each recipient.
	SentUnder(from string, key envelope.Hash) []Sent
	// StatementCount is the length of the roster.
	StatementCount() int64
}

// Tx reads and writes rows, and sees its own writes. A write asks no questions, and keeps the counts of Traffic.
type Tx interface {
	Reader
	// Traffic returns the counts that an arriving message would add to.
	Traffic(m Message) Traffic
	// Add puts a new message, in whatever state it is, at the end of its inbox and of its thread.
	Add(m Carried) error
	// RestoreBody replaces the body of a live message, if it differs from container.
	RestoreBody(id envelope.Hash, container []byte) error
}
