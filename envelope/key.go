package envelope

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
	"github.com/cloudflare/circl/dh/x25519"
	"github.com/saipost/saipost/envelope/internal/edverify"
	"github.com/saipost/saipost/internal/refusal"
)

// Secret is the 32 bytes from which a private key is made. It prints as a
// placeholder; only MarshalText reveals it.
type Secret [32]byte

// NewSecret draws a random secret.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // never fails
	return s
}

// Format keeps the secret out of logs and errors.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte("(secret)")) }

// MarshalText writes 64 hex digits.
func (s Secret) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalText reads 64 hex digits.
func (s *Secret) UnmarshalText(text []byte) error { return decodeKey(s[:], text) }

// SigningKey is a private Ed25519 key.
type SigningKey struct {
	private *ed25519.PrivateKey // a pointer, so that printing the struct shows no key
}

// NewSigningKey derives the key from its seed.
func NewSigningKey(seed Secret) SigningKey {
	private := ed25519.NewKeyFromSeed(seed[:])
	return SigningKey{&private}
}

// Public returns the half that others verify with.
func (k SigningKey) Public() VerifyingKey { return VerifyingKey((*k.private)[ed25519.SeedSize:]) }

// Sign signs message under a domain label, so that a signature made for one
// purpose is worthless for any other.
func (k SigningKey) Sign(domain string, message []byte) []byte {
	return ed25519.Sign(*k.private, labelled(domain, message))
}

// SignText signs text as it is, for formats that are not ours. It refuses a
// NUL, which every labelled message has, so neither can pass for the other.
func (k SigningKey) SignText(text []byte) ([]byte, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("text to be signed holds a NUL")
	}
	return ed25519.Sign(*k.private, text), nil
}

// VerifyingKey is a public Ed25519 key.
type VerifyingKey [ed25519.PublicKeySize]byte

// ID is the hash by which headers name the key.
func (k VerifyingKey) ID() Hash { return HashOf(k[:]) }

// Verifies reports whether signature is this key's, over message, under domain.
func (k VerifyingKey) Verifies(domain string, message, signature []byte) bool {
	return edverify.Verify(k, labelled(domain, message), signature)
}

// Check refuses a key that honest key generation cannot give: one that is not
// a canonical point of the prime-order subgroup. Anyone can sign for some of those.
func (k VerifyingKey) Check() error {
	point, err := new(edwards25519.Point).SetBytes(k[:])
	if err != nil || !bytes.Equal(point.Bytes(), k[:]) || !hasPrimeOrder(point) {
		return refusal.WeakKey.New("Ed25519 key %s is not a canonical point of prime order", k.ID().Short())
	}
	return nil
}

// hasPrimeOrder tests [L]p = 0 as [L-1]p = -p, since a Scalar cannot hold L.
func hasPrimeOrder(p *edwards25519.Point) bool {
	one, _ := edwards25519.NewScalar().SetCanonicalBytes(append([]byte{1}, make([]byte, 31)...))
	product := new(edwards25519.Point).ScalarMult(one.Negate(one), p)
	return p.Equal(edwards25519.NewIdentityPoint()) == 0 && product.Equal(new(edwards25519.Point).Negate(p)) == 1
}

// MarshalText writes 64 hex digits.
func (k VerifyingKey) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// UnmarshalText reads 64 hex digits.
func (k *VerifyingKey) UnmarshalText(text []byte) error { return decodeKey(k[:], text) }

// OpeningKey is a private X25519 key.
type OpeningKey struct {
	private *x25519.Key // a pointer, so that printing the struct shows no key
	public  SealingKey
}

// NewOpeningKey derives the key from its secret.
func NewOpeningKey(secret Secret) OpeningKey {
	k := OpeningKey{private: (*x25519.Key)(&secret)}
	x25519.KeyGen((*x25519.Key)(&k.public), k.private)
	return k
}

// Public returns the half that others seal to.
func (k OpeningKey) Public() SealingKey { return k.public }

// agree reports false for a peer of small order, whose shared secret anyone knows.
func (k OpeningKey) agree(peer SealingKey) (shared x25519.Key, ok bool) {
	ok = x25519.Shared(&shared, k.private, (*x25519.Key)(&peer))
	return shared, ok && shared != x25519.Key{}
}

// SealingKey is a public X25519 key.
type SealingKey [x25519.Size]byte

// ID is the hash by which headers name the key.
func (k SealingKey) ID() Hash { return HashOf(k[:]) }

// Check refuses a key that is not canonical, or that seals to a secret that anyone knows.
func (k SealingKey) Check() error {
	u, _ := new(field.Element).SetBytes(k[:])
	if _, ok := NewOpeningKey(Secret{}).agree(k); !ok || !bytes.Equal(u.Bytes(), k[:]) {
		return refusal.WeakKey.New("X25519 key %s is not canonical, or has small order", k.ID().Short())
	}
	return nil
}

// MarshalText writes 64 hex digits.
func (k SealingKey) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// UnmarshalText reads 64 hex digits.
func (k *SealingKey) UnmarshalText(text []byte) error { return decodeKey(k[:], text) }

// PublicKeys are the keys accepted for one seat, oldest first.
type PublicKeys struct {
	Verifying []VerifyingKey `json:"ed25519,omitempty"`
	Sealing   []SealingKey   `json:"x25519,omitempty"`
}

// A Directory knows which keys are accepted for a seat. Mail never adds to it.
type Directory interface {
	Keys(seat string) PublicKeys
}

func labelled(domain string, message []byte) []byte {
	b := make([]byte, 0, len(domain)+1+len(message))
	return append(append(append(b, domain...), 0), message...)
}

// decodeKey never repeats its input, which may be a secret.
func decodeKey(dst, text []byte) error {
	key, err := hex.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil || len(key) != len(dst) {
		return refusal.BadKeyFile.New("a key is not %d hex digits", hex.EncodedLen(len(dst)))
	}
	copy(dst, key)
	return nil
}
