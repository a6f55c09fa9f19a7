package roster

import (
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const possessionDomain = "SAIPOST-ROTATION-1"

// Current returns the keys that new mail, logins and entries may use.
func (s Seat) Current() (keys envelope.PublicKeys) {
	for _, key := range s.Verifying {
		if s.CheckSigner(key.ID()) == nil {
			keys.Verifying = append(keys.Verifying, key)
		}
	}
	for _, key := range s.Sealing {
		if !slices.Contains(s.Revoked, key.ID()) {
			keys.Sealing = append(keys.Sealing, key)
		}
	}
	return keys
}

// Key returns the one key whose id starts as typed, unless it is revoked.
func (s Seat) Key(typed string) (key envelope.PublicKeys, err error) {
	prefix, err := envelope.ParsePrefix(typed)
	if err != nil {
		return key, err
	}
	if i := slices.IndexFunc(ids(s.Verifying), prefix.Matches); i >= 0 {
		return envelope.PublicKeys{Verifying: s.Verifying[i : i+1]}, s.CheckUnrevoked(s.Verifying[i].ID())
	}
	if i := slices.IndexFunc(ids(s.Sealing), prefix.Matches); i >= 0 {
		return envelope.PublicKeys{Sealing: s.Sealing[i : i+1]}, s.CheckUnrevoked(s.Sealing[i].ID())
	}
	return key, refusal.UnknownKey.New("%s has no key %s", s.Name, prefix)
}

// Signs reports whether one of some keys may sign for the seat now.
func (s Seat) Signs(keys []envelope.VerifyingKey) bool {
	return slices.ContainsFunc(s.Current().Verifying, func(key envelope.VerifyingKey) bool { return slices.Contains(keys, key) })
}

// CheckUnrevoked refuses a key of the seat's that may be in other hands.
func (s Seat) CheckUnrevoked(key envelope.Hash) error {
	if slices.Contains(s.Revoked, key) {
		return refusal.KeyRevoked.New("key %s of %s was revoked", key.Short(), s.Name)
	}
	return nil
}

// CheckSigner refuses a key of the seat's that signs nothing new.
func (s Seat) CheckSigner(key envelope.Hash) error {
	if err := s.CheckUnrevoked(key); err != nil || !slices.Contains(s.Replaced, key) {
		return err
	}
	return refusal.KeyReplaced.New("key %s of %s was replaced by a rotation", key.Short(), s.Name)
}

// CheckActive refuses a seat that has been retired.
func (s Seat) CheckActive() error {
	if !s.RetiredAt.IsZero() {
		return refusal.SeatRetired.New("%s is retired: it sends, receives and writes nothing new", s.Name)
	}
	return nil
}

// Rotation is a seat's next keys. Only their holder can make the proof, so no seat can take another's key.
type Rotation struct {
	Verifying envelope.VerifyingKey `json:"ed25519_public"`
	Sealing   envelope.SealingKey   `json:"x25519_public"`
	Proof     []byte                `json:"proof"`
}

// NewRotation offers keys to one office for one seat.
func NewRotation(office envelope.Hash, seat string, signing envelope.SigningKey, sealing envelope.SealingKey) Rotation {
	r := Rotation{Verifying: signing.Public(), Sealing: sealing}
	r.Proof = signing.Sign(possessionDomain, r.offer(office, seat))
	return r
}

func (r Rotation) offer(office envelope.Hash, seat string) []byte {
	return slices.Concat(office[:], r.Sealing[:], []byte(seat))
}

// Rotate makes the statement that adds new keys, and replaces the seat's other
// signing keys. It reports false if the seat has the signing key already.
func (r Roster) Rotate(name string, next Rotation, key envelope.SigningKey, now time.Time) (s Statement, needed bool, err error) {
	seat, err := r.Find(name)
	switch {
	case err != nil:
		return s, false, err
	case !next.Verifying.Verifies(possessionDomain, next.offer(r.id, seat.Name), next.Proof):
		return s, false, refusal.BadRequest.New("the new key did not sign this rotation")
	case slices.Contains(seat.Verifying, next.Verifying):
		return s, false, seat.CheckSigner(next.Verifying.ID())
	}
	t := r.next(rotate, seat.Name, now)
	if t.PublicKeys, err = seat.newKeys(envelope.PublicKeys{Verifying: []envelope.VerifyingKey{next.Verifying}, Sealing: []envelope.SealingKey{next.Sealing}}); err != nil {
		return s, false, err
	}
	s, err = t.signedBy(key)
	return s, err == nil, err
}

// Revoke makes the statement that ends the keys whose ids start with these
// prefixes, or with none all the seat's keys. It reports false if they are revoked already.
func (r Roster) Revoke(name string, prefixes []string, key envelope.SigningKey, now time.Time) (s Statement, needed bool, err error) {
	seat, err := r.Find(name)
	if err != nil {
		return s, false, err
	}
	all := append(ids(seat.Verifying), ids(seat.Sealing)...)
	named := all
	if len(prefixes) > 0 {
		named = nil
	}
	for _, typed := range prefixes {
		prefix, err := envelope.ParsePrefix(typed)
		if err != nil {
			return s, false, err
		}
		i := slices.IndexFunc(all, prefix.Matches)
		if i < 0 {
			return s, false, refusal.UnknownKey.New("%s has no key %s", seat.Name, prefix)
		}
		named = append(named, all[i])
	}
	t := r.next(revoke, seat.Name, now)
	for _, id := range named {
		if !slices.Contains(seat.Revoked, id) && !slices.Contains(t.Keys, id) {
			t.Keys = append(t.Keys, id)
		}
	}
	if len(t.Keys) == 0 {
		return s, false, nil
	}
	s, err = t.signedBy(key)
	return s, err == nil, err
}

func ids[K interface{ ID() envelope.Hash }](keys []K) (ids []envelope.Hash) {
	for _, key := range keys {
		ids = append(ids, key.ID())
	}
	return ids
}
