package envelope

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

const hashPrefix = "sha256:"

// Hash is a SHA-256 digest. It names envelopes and keys, and is written as
// "sha256:" and 64 lower-case hex digits.
type Hash [sha256.Size]byte

// HashOf returns the hash of data.
func HashOf(data []byte) Hash { return sha256.Sum256(data) }

// ParseHash reads the exact form that String writes.
func ParseHash(text string) (h Hash, ok bool) {
	digits, found := strings.CutPrefix(text, hashPrefix)
	return h, found && decodeLowerHex(h[:], digits)
}

func (h Hash) String() string { return string(h.text()) }

func (h Hash) text() []byte {
	return hex.AppendEncode(append(make([]byte, 0, len(hashPrefix)+2*len(h)), hashPrefix...), h[:])
}

// Hex returns the 64 digits alone.
func (h Hash) Hex() string { return hex.EncodeToString(h[:]) }

// Short returns the first 12 digits, which is what people are shown.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) }

// MarshalText writes String's form.
func (h Hash) MarshalText() ([]byte, error) { return h.text(), nil }

// UnmarshalText reads String's form.
func (h *Hash) UnmarshalText(text []byte) error {
	parsed, ok := ParseHash(string(text))
	if !ok {
		return refusal.BadRef.New("%s is not a hash", refusal.Quote(string(text)))
	}
	*h = parsed
	return nil
}

// decodeLowerHex fills dst exactly, and accepts only one spelling of it.
func decodeLowerHex(dst []byte, digits string) bool {
	if len(digits) != hex.EncodedLen(len(dst)) || strings.ContainsAny(digits, "ABCDEF") {
		return false
	}
	_, err := hex.Decode(dst, []byte(digits))
	return err == nil
}

// Prefix is the start of an id: 8 to 64 hex digits.
type Prefix struct{ digits string }

// ParsePrefix reads an id or its start, with or without "sha256:", in either case.
func ParsePrefix(typed string) (Prefix, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "sha256:")
	if len(digits) < 8 || len(digits) > 64 || strings.Trim(digits, "0123456789abcdef") != "" {
		return Prefix{}, refusal.BadEnvelopeID.New("%s is not 8 to 64 hex digits", refusal.Quote(typed))
	}
	return Prefix{digits}, nil
}

// Prefix returns the prefix that matches only h.
func (h Hash) Prefix() Prefix { return Prefix{h.Hex()} }

func (p Prefix) String() string { return p.digits }

// Matches reports whether id starts with p.
func (p Prefix) Matches(id Hash) bool { return strings.HasPrefix(id.Hex(), p.digits) }

// Bytes returns the whole bytes that p fixes.
func (p Prefix) Bytes() []byte {
	b, _ := hex.DecodeString(p.digits[:len(p.digits)&^1]) // checked by ParsePrefix
	return b
}
