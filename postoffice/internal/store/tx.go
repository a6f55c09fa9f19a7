package store

import (
	"context"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

// Transactions is all that the rules of mail ask of a store.
//
// A function that is handed a transaction may run more than once, so it keeps nothing from an earlier run.
type Transactions interface {
	// View lets read see all that has been acknowledged. It locks nothing, so two reads may see different commits.
	View(ctx context.Context, read func(Reader) error) error
	// Update commits all that change writes or, if it fails, nothing. Until then nothing else changes what is in scope.
	// A nil error means that what it wrote, and what it saw, survives power loss.
	Update(ctx context.Context, scope Scope, change func(Tx) error) error
	// UpdateEach is one Update for each of the arriving messages, in order, with that message as its scope.
	// They share commits, with each other and with those of other callers. So change refuses before it writes:
	// a failure after a write may fail all that share its commit.
	UpdateEach(ctx context.Context, arriving []Carried, change func(tx Tx, i int) error) []error
	// Sweep has each message that may be due judged once, in many small transactions, and commits the tombstones.
	// On an error the tally says what it had done.
	Sweep(ctx context.Context, sweep Sweep) (Tally, error)
	// SentUnder is Reader.SentUnder, and returns only what survives power loss.
	SentUnder(ctx context.Context, from string, key envelope.Hash) ([]Sent, error)
}

// Scope names what a transaction may change. A store that is shared locks that, and reads it in one round trip.
type Scope struct {
	// Arriving is the mail that may be added or healed, with the traffic of its senders and recipients.
	Arriving []Carried
	// Message is one that may change, with its parts.
	Message envelope.Hash
	// Seats are those whose settings, opens and legacy entries may change.
	Seats    []string
	Team     TeamScope // any but NoTeam also lets the messages of jobs change
	Priority Priority
}

// Priority says whether a transaction may use the space that a store sets aside for a full disk.
type Priority int

// The priorities, from the lowest.
const (
	Ordinary   Priority = iota // it may not
	ForReading                 // it is small, and mail cannot be read without it: it may use half
	ForFreeing                 // it lets space be freed: it may use all
)

// Cause is why mail expired, as a journal spells it.
type Cause string

// The causes.
const (
	TimedOut Cause = "TTL_EXPIRED"
	Forced   Cause = "ERASED"
)

// Reader reads rows. A read that fails finds nothing, and its error is the result of the whole transaction.
type Reader interface {
	// Message returns a message in any state.
	Message(id envelope.Hash) (m Message, found bool)
	// Parts returns, oldest first, at most MaxParts live parts that refer to m and have its sender and recipient.
	// Any that this transaction has added may be left out.
	Parts(m Message) []Message
	// SentUnder returns what a seat sent under an idempotency key, one message for each recipient.
	SentUnder(from string, key envelope.Hash) []Sent
	// StatementCount is the length of the roster.
	StatementCount() int64
	Settings(seat string) (Settings, error)
	// Opens returns the opens that were counted on a seat's last day with any.
	Opens(seat string) Meter
	// Team answers each of the lookups, all in one round trip.
	Team(lookups ...Lookup) [][]Found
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
	// SetOpened and SetKept change a live message.
	SetOpened(id envelope.Hash, now time.Time) error
	SetKept(id envelope.Hash, until, now time.Time) error
	// SetExpired gives a live message the ExpiredAt and Life of tombstone, and lets its body go.
	SetExpired(tombstone Message, why Cause) error
	// AddAudit records an audit of a message in any state.
	AddAudit(id envelope.Hash, reason string, now time.Time) error
	// ChangeSettings stores the result of Settings.With.
	ChangeSettings(seat string, change postoffice.SettingsChange, now time.Time) error
	// CountOpen adds one to Opens, in the UTC day of now.
	CountOpen(seat string, now time.Time) error
	// Legacy returns one of a seat's legacy entries. Any that this transaction has put may be left out.
	Legacy(seat string, id envelope.Hash) (entry Legacy, found bool)
	// PutLegacy stores an entry, or new bytes for one.
	PutLegacy(entry Legacy, sealed []byte) error
	// PutTeam replaces the team row that has the same key.
	PutTeam(row TeamRow) error
	// WakeWorkers has the commit close the channels that Arrival gave for roster.JobsInbox.
	WakeWorkers()
}
