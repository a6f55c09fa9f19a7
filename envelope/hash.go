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

func (h Hash) String() string { return hashPrefix + h.Hex() }

// Hex returns the 64 digits alone.
func (h Hash) Hex() string { return hex.EncodeToString(h[:]) }

// Short returns the first 12 digits, which is what people are shown.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) }

// MarshalText writes String's form.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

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
