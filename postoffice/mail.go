// Package postoffice holds what an office is asked and what it answers. The
// same types are the JSON of the HTTP API and of the command line's --json.
//
// To use an office from Go, start with package client; to run one, with package server.
package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Error is a refusal: a stable code, a message and a hint. docs/codes.md lists the codes.
type Error = refusal.Error

// Code names a kind of refusal. errors.Is(err, Code("ALREADY_EXPIRED")) tests for one.
type Code = refusal.Code

// Outcome is what became of one delivery.
type Outcome string

// The outcomes.
const (
	Accepted    Outcome = "ACCEPTED"    // synced to disk, in the recipient's inbox
	Duplicate   Outcome = "DUPLICATE"   // accepted before; nothing changed
	Quarantined Outcome = "QUARANTINED" // not delivered, and held for the operator
	Refused     Outcome = "REFUSED"     // not acknowledged
	Queued      Outcome = "QUEUED"      // in the sender's outbox, and not yet at the office
	Skipped     Outcome = "SKIPPED"     // a member of a list that no mail can reach, which fails nothing
)

// Delivery is the office's answer to one container.
type Delivery struct {
	ID         envelope.Hash `json:"id,omitzero"`
	To         string        `json:"to,omitempty"`
	Status     Outcome       `json:"status"`
	ReceivedAt time.Time     `json:"received_at,omitzero"` // of the first delivery
	OpenedAt   time.Time     `json:"opened_at,omitzero"`   // only for a sender that waited for it
	Kind       envelope.Kind `json:"kind,omitempty"`       // only for a sender that typed another word for it
	Topic      string        `json:"topic,omitempty"`      // the same
	Sighting                 // of the recipient, only if that was never seen, or not for an hour
	Error                    // why it was quarantined, refused, queued or skipped
}

// Err is nil if the mail is in its inbox, is queued for it, or was skipped.
func (d Delivery) Err() error {
	if d.Status == Accepted || d.Status == Duplicate || d.Status == Queued || d.Status == Skipped {
		return nil
	}
	return &d.Error
}

// State is where a message is in its life.
type State string

// The states. AnyState is only for a Query.
const (
	Unread   State = "UNREAD"
	Read     State = "READ"
	Expired  State = "EXPIRED"
	AnyState State = "ALL"
)

// Item is all that the office knows of one message. It holds no payload.
type Item struct {
	ID envelope.Hash `json:"id"`
	envelope.Header
	Urgent     bool      `json:"urgent,omitempty"` // as its sender marked it
	Size       int       `json:"size"`             // of the container, in bytes
	ReceivedAt time.Time `json:"received_at"`
	State      State     `json:"state"`
	Verdict    Verdict   `json:"verdict"`
	Rule       string    `json:"rule"`                // what gave the verdict
	OpenedAt   time.Time `json:"opened_at,omitzero"`  // when it was first opened
	KeptUntil  time.Time `json:"kept_until,omitzero"` // no sweep expires it sooner
	ExpiresAt  time.Time `json:"expires_at,omitzero"` // when a sweep may expire it, until one has
	ExpiredAt  time.Time `json:"expired_at,omitzero"` // when a sweep did
	AuditedAt  time.Time `json:"audited_at,omitzero"` // when it was last read in an audit
	// KeyRevoked says that the key that signed it has since been revoked, so it may not be from its sender.
	KeyRevoked bool `json:"key_revoked,omitempty"`
	// Unverified says that it was imported without its container, so its header is the other office's word.
	Unverified bool `json:"unverified,omitempty"`
	// JobEnded is set if this is the mail that tells how the job in Ref ended: its result, or the office's notice.
	JobEnded JobState `json:"job_ended,omitempty"`
	// ForAsker says that it answers the ask in Ref, and is kept for the conversation that asked.
	// Only news, a thread, a search and a Query with SkipHeld set it.
	ForAsker bool `json:"for_asker,omitempty"`
}

// AnswerKept is how long after it arrives an unread answer is kept for the conversation that asked, unless that ends.
const AnswerKept = time.Hour

// Query selects from an inbox, oldest first. Filters are ANDed, and a zero field does not filter.
type Query struct {
	To    string // whose inbox; for the operator, empty means every seat's
	From  string
	Kind  envelope.Kind
	Topic string
	State State     // empty means Unread
	Since time.Time // received at or after
	Until time.Time // received before

	// Backward lists the newest first, and from a Cursor what is older than it. It never waits.
	// With a Budget of 1 and AnyState, its Cursor is where a forward scan finds only later mail.
	Backward bool

	// UrgentFirst lists unread mail by its Tier, however much other mail is older. It does nothing for any other
	// State. The page's cursor is good for a query with or without it.
	UrgentFirst bool `url:"urgent_first"`

	// Peek keeps this from counting as the seat's last scan, as when a person looks at an agent's inbox.
	Peek bool

	// Sent lists the mail that the seat sent, and Owed the live questions that lack their recipient's reply: those
	// that it asked, and without Sent also those that it was asked. With either, an empty State means AnyState, and
	// To only filters. The operator names the seat as From, or without Sent as To.
	Sent, Owed bool

	// SkipHeld leaves out unread mail that another reader under the seat is opening, and answers kept for an asker.
	// If that reader leaves it unread, a later page has it. A wait always does so.
	SkipHeld bool
	// Asker is the Server of a Conversation. The answers that are kept for that one are not left out.
	Asker string

	Cursor string // from an earlier Page of the same inbox
	Limit  int    // the most items; zero means DefaultLimit
	Budget int    // the most rows to look at; zero means MaxRows

	// Raise gives verdicts by id, or by a prefix of one. It never lowers a verdict.
	Raise map[string]Verdict
}

// The bounds of a Query.
const (
	DefaultLimit = 100
	MaxRows      = 10_000
)

// Page is the answer to a Query.
type Page struct {
	Items  []Item `json:"items"`
	Cursor string `json:"cursor"`         // always set: where to go on, now or later
	More   bool   `json:"more"`           // the limit or the budget ended the page early
	Held   int    `json:"held,omitempty"` // how much mail before the cursor is left to other readers, for now
}

// Audit is the record that a message was read without being marked read.
type Audit struct {
	ID     envelope.Hash `json:"id"`
	Seat   string        `json:"seat"` // the message's recipient
	At     time.Time     `json:"at"`
	Reason string        `json:"reason"`
}
