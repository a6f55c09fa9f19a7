package keys

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const tagLabel = "saipost tag key 1"

// Identity is the private keys of one seat, or of the office, oldest first. It prints no key.
type Identity struct {
	name string
	keys secrets

	expanded *expanded // may be nil
}

// expanded remembers the keys that secrets stand for, as each takes as long to work out as a signature.
type expanded struct {
	signing, opening sync.Map
}

func (id Identity) signingKey(seed envelope.Secret) envelope.SigningKey {
	if id.expanded == nil {
		return envelope.NewSigningKey(seed)
	}
	return once(&id.expanded.signing, seed, envelope.NewSigningKey)
}

func (id Identity) openingKey(secret envelope.Secret) envelope.OpeningKey {
	if id.expanded == nil {
		return envelope.NewOpeningKey(secret)
	}
	return once(&id.expanded.opening, secret, envelope.NewOpeningKey)
}

func once[Key envelope.SigningKey | envelope.OpeningKey](
	known *sync.Map, secret envelope.Secret, expand func(envelope.Secret) Key,
) Key {
	key, found := known.Load(secret)
	if !found {
		key, _ = known.LoadOrStore(secret, expand(secret))
	}
	return key.(Key)
}

// String keeps the keys out of logs and errors.
func (id Identity) String() string { return "the keys of " + id.name }

// GoString keeps the keys out of logs and errors.
func (id Identity) GoString() string { return id.String() }

// Seat is the seat's name as it was enrolled. It is empty for the office.
func (id Identity) Seat() string { return id.name }

// Signing returns the newest signing key.
func (id Identity) Signing() (envelope.SigningKey, error) {
	if seed := newest(id.keys.Seeds); seed != nil {
		return id.signingKey(*seed), nil
	}
	return envelope.SigningKey{}, refusal.PrivateKeyAbsent.New("%s has no private signing key here", id.name)
}

// Signers returns every signing key, newest first.
func (id Identity) Signers() (keys []envelope.SigningKey) {
	for _, seed := range slices.Backward(id.keys.Seeds) {
		keys = append(keys, id.signingKey(seed))
	}
	return keys
}

// Opening returns every opening key.
func (id Identity) Opening() (keys []envelope.OpeningKey) {
	for _, secret := range id.keys.Openings {
		keys = append(keys, id.openingKey(secret))
	}
	return keys
}

// Public returns the public half of every key.
func (id Identity) Public() envelope.PublicKeys { return id.keys.public() }

// Tag returns a digest of data that only this seat can make. It is keyed by
// the oldest signing key, which rotation keeps; a seat that cannot sign uses
// its oldest opening key. The zero Identity gives the zero Hash.
func (id Identity) Tag(domain string, data []byte) envelope.Hash {
	all := slices.Concat(id.keys.Seeds, id.keys.Openings)
	if len(all) == 0 {
		return envelope.Hash{}
	}
	return mac(mac(all[0], []byte(tagLabel+"\x00"+domain)), data)
}

func mac(key [32]byte, data []byte) [32]byte {
	h := hmac.New(sha256.New, key[:])
	h.Write(data)
	return [32]byte(h.Sum(nil))
}

// secrets are private keys as every custody writes them, oldest first.
// Goroutines share them, so no method changes its receiver.
type secrets struct {
	Seeds    []envelope.Secret `json:"ed25519_seeds,omitempty"`
	Openings []envelope.Secret `json:"x25519_privates,omitempty"`
}

func newPair() secrets {
	return secrets{Seeds: []envelope.Secret{envelope.NewSecret()}, Openings: []envelope.Secret{envelope.NewSecret()}}
}

func (s secrets) count() int { return len(s.Seeds) + len(s.Openings) }

// with returns s, and after it whichever of more it lacks.
func (s secrets) with(more secrets) secrets {
	return secrets{Seeds: union(s.Seeds, more.Seeds), Openings: union(s.Openings, more.Openings)}
}

func union(have, more []envelope.Secret) []envelope.Secret {
	all := slices.Clone(have)
	for _, secret := range more {
		if !slices.Contains(all, secret) {
			all = append(all, secret)
		}
	}
	return all
}

// split cuts s after so many keys of each sort, or after all that it has.
func (s secrets) split(seeds, openings int) (head, rest secrets) {
	seeds, openings = min(seeds, len(s.Seeds)), min(openings, len(s.Openings))
	return secrets{s.Seeds[:seeds], s.Openings[:openings]}, secrets{s.Seeds[seeds:], s.Openings[openings:]}
}

func (s secrets) public() (public envelope.PublicKeys) {
	for _, seed := range s.Seeds {
		public.Verifying = append(public.Verifying, envelope.NewSigningKey(seed).Public())
	}
	for _, secret := range s.Openings {
		public.Sealing = append(public.Sealing, envelope.NewOpeningKey(secret).Public())
	}
	return public
}

func (s secrets) match(noted envelope.PublicKeys) bool {
	public := s.public()
	return slices.Equal(public.Verifying, noted.Verifying) && slices.Equal(public.Sealing, noted.Sealing)
}
