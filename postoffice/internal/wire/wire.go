// Package wire holds the bodies of the HTTP API that are not types of package postoffice.
package wire

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// None is the body of a request that has none.
type None struct{}

// Refusal is the body of every refusal.
type Refusal struct {
	Error *postoffice.Error `json:"error"`
}

// Office names an office.
type Office struct {
	Office envelope.Hash         `json:"office"`
	Key    envelope.VerifyingKey `json:"ed25519_public"`
}

// ChallengeRequest names who wants to log in. No seat means the operator.
type ChallengeRequest struct {
	Seat string `json:"seat,omitempty"`
}

// Challenge is a text to sign.
type Challenge struct {
	Challenge string `json:"challenge"`
}

// Login is a signed challenge.
type Login struct {
	Challenge string                `json:"challenge"`
	Key       envelope.VerifyingKey `json:"ed25519_public"`
	Signature []byte                `json:"signature"`
}

// Token is a bearer token.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Seats lists seats.
type Seats struct {
	Seats []roster.Seat `json:"seats"`
}

// Fetched is a message with its sealed bytes.
type Fetched struct {
	postoffice.Item
	Container []byte `json:"container_b64"`
}

// Fetch asks for a message's bytes.
type Fetch struct {
	Peek bool `json:"peek,omitempty"` // spends no open
}

// Send is a container under an idempotency key.
type Send struct {
	store.SendKey
	Container []byte `json:"container_b64"`
}

// Audit asks to read a message without marking it read.
type Audit struct {
	Reason string `json:"reason"`
}

// Audits lists the latest audits, newest first.
type Audits struct {
	Items []postoffice.Audit `json:"items"`
	Total int64              `json:"total"`
}

// Adoption is a legacy entry, sealed by its seat to itself.
type Adoption struct {
	ID      envelope.Hash `json:"id"`
	Subject envelope.Hash `json:"subject_tag"`
	Source  envelope.Hash `json:"source"`
	Sealed  []byte        `json:"container_b64"`
	Replace bool          `json:"replace,omitempty"`
}

// Adopted says whether an entry was there before.
type Adopted struct {
	Repeat bool `json:"repeat"`
}

// Legacies lists legacy entries.
type Legacies struct {
	Items []store.Legacy `json:"items"`
}

// Export asks for a page of the office's mail.
type Export struct {
	After int64 `json:"after,omitempty"`
}

// Keep asks for a message to be held.
type Keep struct {
	Until time.Time `json:"until,omitzero"`
}

// Check asks for an audit.
type Check struct {
	Repair  bool `json:"repair,omitempty"`
	Rebuild bool `json:"rebuild,omitempty"`
}

// Entries selects quarantine entries or keys, by the starts of their ids: some, or all.
type Entries struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
}

// Entry is a quarantine entry with its bytes.
type Entry struct {
	postoffice.QuarantineEntry
	Bytes []byte `json:"bytes_b64"`
}

// Deliveries lists deliveries.
type Deliveries struct {
	Deliveries []postoffice.Delivery `json:"deliveries"`
}

// Purged counts removed entries.
type Purged struct {
	Purged int `json:"purged"`
}
