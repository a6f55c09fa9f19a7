// Package store is the contract between an office and wherever its rows are kept: package file or package pg.
// A store holds rows and commits them. What may be written is for package mail to say.
//
// Start with [Transactions], in tx.go, and [Message]. The rest of [Store] is queries, and rows that no rule of
// mail is about. Package storetest holds the cases that every Store must pass.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
)

// Everyone is the name of the inbox that holds every seat's mail.
const Everyone = ""

// ErrStale means that another statement took the number first, or came after those that a delivery was judged by.
var ErrStale = errors.New("the roster has changed")

// Store is safe for concurrent use. Each method is atomic, and when one that
// writes returns nil, what it wrote and what it saw survive power loss. A
// Store decides nothing about who may ask.
type Store interface {
	Transactions
	Seats
	Notes
	Mail
	Shelves
	Holds
	Retention
	Legacies
	Quarantine
	// Check proves the store's own structure, and may rebuild what is derived. It reads no live body.
	Check(ctx context.Context, rebuild bool) (Checked, error)
	// Repair makes the store's own structure sound, if Check would find it damaged.
	// What it replaces goes to the folder first.
	Repair(ctx context.Context, folder repair.Folder) error
	// Damage is not nil while the store answers from what is left of it, and takes no writes.
	Damage() error
	// Scrub is a quick look for damage that no answer shows yet, besides what Damage gives.
	Scrub(ctx context.Context) error
	// Health returns nil if a delivery could be stored now. It touches the storage itself, and is quick.
	Health(ctx context.Context) error
	Close() error
}

// Seats keeps the roster's statements, and when things were last done.
type Seats interface {
	// Statements returns those after the first count.
	Statements(ctx context.Context, count int64) ([]roster.Statement, error)
	// AppendStatement adds s after exactly count statements, or returns ErrStale.
	AppendStatement(ctx context.Context, count int64, s roster.Statement) error
	// Note records when something was last done. It is advisory, and may be lost.
	Note(ctx context.Context, what Activity, now time.Time)
	LastNoted(ctx context.Context, what Activity) time.Time
}

// Mail reads messages. An id that it does not have is refused as UNKNOWN_ENVELOPE.
type Mail interface {
	// Thread returns at most limit messages of the thread that id is in, by their place in it from 1.
	// A message joins the thread of the one that it refers to, if its sender sent or received that.
	Thread(ctx context.Context, id envelope.Hash, after int64, limit int) ([]Row, error)
	// Audits returns the operator's latest audits of an inbox, newest first, and how many there ever were.
	Audits(ctx context.Context, inbox string, limit int) (latest []postoffice.Audit, total int64, err error)
	// SendKeys returns the idempotency key of each message that has one.
	SendKeys(ctx context.Context) (map[envelope.Hash]SendKey, error)
	// Find returns the messages whose id starts with prefix.
	Find(ctx context.Context, prefix envelope.Prefix) ([]Message, error)
	// Inbox reads part of one inbox from one snapshot, and no body.
	Inbox(ctx context.Context, span Span) (Rows, error)
	Counts(ctx context.Context, inbox string) (Counts, error)
	// Body returns the container, checked against its id: else ALREADY_EXPIRED or BUNDLE_INVALID.
	Body(ctx context.Context, id envelope.Hash) ([]byte, error)
	// Arrival returns a channel that is closed once a later delivery to inbox, or a later statement, can be read.
	Arrival(inbox string) <-chan struct{}
}

// Retention erases what has expired, and keeps what sweeps need to remember.
type Retention interface {
	// Erase removes the bodies of expired mail. It goes on past a failure, and the next call tries that again.
	Erase(ctx context.Context) []error
	// TrustClock records a reading in place of the last, even if that was later.
	TrustClock(ctx context.Context, reading Reading) error
	// TrustedClock returns the last reading that was recorded, or a zero one.
	TrustedClock(ctx context.Context) (Reading, error)
	// StartSweeping records that the office sweeps by itself, where its settings say nothing else.
	StartSweeping(ctx context.Context) error
	// SweepsItself reports whether that was ever recorded.
	SweepsItself(ctx context.Context) (bool, error)
}

// Reading is a time that a sweep took to be right, and how far the office's mail had come by then.
type Reading struct {
	At   time.Time `json:"at"`
	Mail int64     `json:"n"` // the last ordinal in the inbox of Everyone
}

// Legacies reads the accounts that seats adopted, which are kept sealed, for good.
type Legacies interface {
	// Adopted lists a seat's entries of one subject, or with a zero hash of all.
	Adopted(ctx context.Context, seat string, subject envelope.Hash) ([]Legacy, error)
	// Account returns an entry and its bytes: else LEGACY_UNKNOWN_ENTRY or LEGACY_ENTRY_CORRUPT.
	Account(ctx context.Context, seat string, id envelope.Hash) (Legacy, []byte, error)
}

// Legacy is what the office knows of an adopted account.
type Legacy struct {
	Seat       string        `json:"seat"`
	ID         envelope.Hash `json:"id"`
	Subject    envelope.Hash `json:"subject_tag"` // only the seat can tell which subject it stands for
	Source     envelope.Hash `json:"source"`      // the envelope that brought it
	ReceivedAt time.Time     `json:"received_at"` // of that envelope
}

// Quarantine keeps refused bytes, named by their hash.
type Quarantine interface {
	// Hold adds an entry unless it has one, then drops those that Evict says.
	Hold(ctx context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error
	// Held lists the ids, oldest first.
	Held(ctx context.Context) ([]envelope.Hash, postoffice.Held, error)
	// Entry returns one entry and its bytes: else UNKNOWN_ENVELOPE or QUARANTINE_DAMAGED.
	Entry(ctx context.Context, id envelope.Hash) (postoffice.QuarantineEntry, []byte, error)
	// Discard removes whichever of the entries it has.
	Discard(ctx context.Context, ids ...envelope.Hash) error
}

// Activity names something whose last time is worth showing.
type Activity string

// What is noted of sweeps of the whole office.
const (
	Swept      Activity = "sweep"       // one ended without a problem
	SweepTried Activity = "sweep-tried" // one was refused, or had a problem
	SweepHeld  Activity = "sweep-held"  // since when the clock's guard has refused them; zero if it does not
)

// DamageFound is a check that found damage with this code, when the one before had not.
func DamageFound(code refusal.Code) Activity { return Activity("found-" + code) }

// DamageEnded has the time of the DamageFound that a later check has ended.
func DamageEnded(code refusal.Code) Activity { return Activity("ended-" + code) }

// Scanned is a seat's scan of its own inbox.
func Scanned(seat string) Activity { return Activity("scan-" + seat) }

// Span selects rows of an inbox.
type Span struct {
	Inbox  string           // a seat, or Everyone
	State  postoffice.State // or AnyState, which alone has parts too
	After  int64            // an ordinal; 0 is the start
	Before int64            // an ordinal: it and later rows are left out; 0 leaves none out
	Since  time.Time        // rows received before this may be left out
	Tier   postoffice.Tier  // if it is not the ordinary one, unread rows of other tiers may be left out, unseen
	Limit  int
}

// Rows is what a Span selects.
type Rows struct {
	Rows []Row // by ordinal
	From Mark  // the row at Span.After; zero if there is none
	Last Mark  // the inbox's newest row, in any state
}

// Row is a message at its place in an inbox. Ordinals count from 1, without gaps.
type Row struct {
	Ordinal int64
	Message
}

// Mark identifies a row.
type Mark struct {
	Ordinal int64
	ID      envelope.Hash
}

// Mark identifies r.
func (r Row) Mark() Mark { return Mark{r.Ordinal, r.ID} }

// Counts is the size of an inbox, without parts.
type Counts struct{ Unread, Read, Expired int64 }

// Checked is what Store.Check found.
type Checked struct {
	Commits  int64
	Rebuilt  bool
	Unerased int
	Problems []error
}

// Challenges records that a login's challenge is used, for ChallengeMemory past its end, and reports whether
// that is its first use.
type Challenges func(ctx context.Context, nonce string, expires time.Time) (first bool, err error)

// ChallengeMemory allows for daemons whose clocks differ.
const ChallengeMemory = time.Hour
