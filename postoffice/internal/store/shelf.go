package store

import (
	"context"

	"github.com/saipost/saipost/envelope"
)

// Shelves reads a seat's mail by other indexes than its inbox.
type Shelves interface {
	// Shelved returns each selected message once, in the order of the whole office. Its cost follows what it returns.
	Shelved(ctx context.Context, selection Selection) ([]Message, error)
	// Bodies returns the containers of several messages as they are stored: nil for one that cannot be had.
	Bodies(ctx context.Context, ids []envelope.Hash) ([][]byte, error)
}

// Shelf is one index of a seat's mail. No shelf has parts.
type Shelf int

// The shelves.
const (
	SentLive Shelf = iota
	SentExpired
	ReceivedLive
	SentUnanswered     // the live questions that it asked, until a message Answers them
	ReceivedUnanswered // the same, of those that it was asked
)

// Selection picks messages from some of a seat's shelves.
type Selection struct {
	Seat     string
	Shelves  []Shelf
	Past     envelope.Hash // any message that the store has; only what follows it is picked. Zero is the start
	Backward bool          // the newest comes first
	Limit    int           // at least 1
}

// IsQuestion reports whether m is owed an answer until it has one.
func (m Message) IsQuestion() bool { return m.Kind == envelope.Question && !m.IsPart() && !m.IsJob() }

// Answers reports whether m is the reply of a message's recipient, to its sender, about that very copy.
func (m Message) Answers(asked Message) bool {
	id, refers := m.Referent()
	return refers && id == asked.ID && m.From == asked.To && m.To == asked.From && !m.IsPart()
}
