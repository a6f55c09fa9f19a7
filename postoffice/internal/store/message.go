package store

import (
	"encoding/hex"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice"
)

// Message is a delivered envelope's header, and what has happened to it. An unset time means "not yet".
type Message struct {
	ID envelope.Hash
	envelope.Header
	Size       int
	ReceivedAt time.Time
	OpenedAt   time.Time
	KeptUntil  time.Time
	ExpiredAt  time.Time
}

// State is where m is in its life.
func (m Message) State() postoffice.State {
	switch {
	case !m.ExpiredAt.IsZero():
		return postoffice.Expired
	case !m.OpenedAt.IsZero():
		return postoffice.Read
	}
	return postoffice.Unread
}

// Expiry is when m becomes due, under its receiver's TTL. Life counts from
// receipt. The sender's TTL can only shorten it, and the receiver's keep overrides both.
func (m Message) Expiry(receiverTTL time.Duration) time.Time {
	if hours, ok := m.TTL.Hours(); ok {
		receiverTTL = min(receiverTTL, time.Duration(hours)*time.Hour)
	}
	if due := m.ReceivedAt.Add(receiverTTL); due.After(m.KeptUntil) {
		return due
	}
	return m.KeptUntil
}

// CheckLive refuses a message whose body is gone.
func (m Message) CheckLive() error {
	if m.State() == postoffice.Expired {
		return refusal.AlreadyExpired.New("%s expired at %s", m.ID.Short(), when.Stamp(m.ExpiredAt))
	}
	return nil
}

// Prefix is the start of an id: 8 to 64 hex digits. Only ParsePrefix and Whole make one.
type Prefix struct{ digits string }

// ParsePrefix reads an id or its start, with or without "sha256:", in either case.
func ParsePrefix(typed string) (Prefix, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "sha256:")
	if len(digits) < 8 || len(digits) > 64 || strings.Trim(digits, "0123456789abcdef") != "" {
		return Prefix{}, refusal.BadEnvelopeID.New("%s is not 8 to 64 hex digits", refusal.Quote(typed))
	}
	return Prefix{digits}, nil
}

// Whole is the prefix that matches only id.
func Whole(id envelope.Hash) Prefix { return Prefix{id.Hex()} }

func (p Prefix) String() string { return p.digits }

// Matches reports whether id starts with p.
func (p Prefix) Matches(id envelope.Hash) bool { return strings.HasPrefix(id.Hex(), p.digits) }

// Bytes returns the whole bytes that p fixes.
func (p Prefix) Bytes() []byte {
	b, _ := hex.DecodeString(p.digits[:len(p.digits)&^1]) // checked by ParsePrefix
	return b
}
