// Package edverify accepts exactly the signatures that crypto/ed25519 accepts,
// and does so faster for keys that it sees often, from tables of their multiples.
//
// It is given only public values, so its time may depend on them.
package edverify

import (
	"crypto/ed25519"
	"crypto/sha512"
	"sync"

	"filippo.io/edwards25519"
)

const (
	// earnAfter good signatures pay for a table several times over. A forger earns none, and a short command makes none.
	earnAfter = 64
	// maxTables of 129 KiB each are kept, and maxCounted keys are on their way to one.
	maxTables  = 256
	maxCounted = 1 << 14

	keyWindow  = 6
	baseWindow = 10
)

// Key is a public key, in its usual encoding.
type Key = [ed25519.PublicKeySize]byte

var base = sync.OnceValue(func() *table { return tableOf(edwards25519.NewGeneratorPoint(), baseWindow) })

var cache = struct {
	sync.RWMutex
	tables map[Key]*table
	counts map[Key]int
}{tables: map[Key]*table{}, counts: map[Key]int{}}

// Verify is ed25519.Verify.
func Verify(key Key, message, signature []byte) bool {
	cache.RLock()
	t := cache.tables[key]
	cache.RUnlock()
	if t != nil {
		return verifyBy(t, key, message, signature)
	}
	good := ed25519.Verify(key[:], message, signature)
	if good && earned(key) {
		keep(key, tableOfKey(key))
	}
	return good
}

func earned(key Key) bool {
	cache.Lock()
	defer cache.Unlock()
	if len(cache.counts) == maxCounted {
		clear(cache.counts)
	}
	cache.counts[key] = (cache.counts[key] + 1) % earnAfter
	return cache.counts[key] == 0
}

func keep(key Key, t *table) {
	cache.Lock()
	defer cache.Unlock()
	for other := range cache.tables { // in a random order
		if len(cache.tables) < maxTables {
			break
		}
		delete(cache.tables, other)
	}
	cache.tables[key] = t
}

// tableOfKey returns the multiples of the key's negative, or nil if it is no point.
func tableOfKey(key Key) *table {
	point, err := new(edwards25519.Point).SetBytes(key[:])
	if err != nil {
		return nil
	}
	return tableOf(point.Negate(point), keyWindow)
}

// verifyBy checks that [S]B - [k]A encodes to R, with no cofactor, and with k hashed over the key's bytes as they were given.
func verifyBy(minusKey *table, key Key, message, signature []byte) bool {
	if len(signature) != ed25519.SignatureSize {
		return false
	}
	var s, k edwards25519.Scalar
	if _, err := s.SetCanonicalBytes(signature[32:]); err != nil {
		return false
	}
	h := sha512.New()
	h.Write(signature[:32])
	h.Write(key[:])
	h.Write(message)
	var digest [sha512.Size]byte
	if _, err := k.SetUniformBytes(h.Sum(digest[:0])); err != nil {
		return false
	}
	terms := make([]term, 0, scalarBits/baseWindow+scalarBits/keyWindow+2)
	return sumOf(minusKey.appendTerms(base().appendTerms(terms, &s), &k)).encode() == [32]byte(signature)
}
