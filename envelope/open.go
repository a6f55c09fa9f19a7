package envelope

import (
	"bytes"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
)

// Verified is an envelope signed by a key that a Directory accepts for its
// sender. Only Verify makes one; the zero value names no seat.
type Verified struct{ parsed Parsed }

// Verify proves who sent the envelope and that nothing in it has changed.
func (p Parsed) Verify(directory Directory) (Verified, error) {
	h := p.header
	if HashOf(p.ciphertext) != p.cipherHash {
		return Verified{}, refusal.CipherHashMismatch.New("the ciphertext is not the one that the header names")
	}
	accepted := directory.Keys(h.From).Verifying
	if len(accepted) == 0 {
		return Verified{}, refusal.UnknownSenderKey.New("no signing key is enrolled for %s", h.From)
	}
	i := slices.IndexFunc(accepted, func(k VerifyingKey) bool { return k.ID() == h.FromKey })
	if i < 0 {
		return Verified{}, refusal.SenderKeyNotAccepted.New("key %s is not enrolled for %s", h.FromKey.Short(), h.From)
	}
	if !accepted[i].Verifies(signatureDomain, p.signed, p.signature[:]) {
		return Verified{}, refusal.SignatureInvalid.New("%s did not sign this header", h.From)
	}
	return Verified{p}, nil
}

// ID is the hash of the container's bytes.
func (v Verified) ID() Hash { return v.parsed.id }

// Header returns what the sender signed.
func (v Verified) Header() Header { return v.parsed.header }

// Bytes returns a copy of the container.
func (v Verified) Bytes() []byte { return v.parsed.Bytes() }

// CheckRecipient refuses an envelope that is not sealed to a key accepted for
// its recipient. It needs no private key.
func (v Verified) CheckRecipient(directory Directory) error {
	h := v.Header()
	accepted := directory.Keys(h.To).Sealing
	if len(accepted) == 0 {
		return refusal.UnknownRecipientSeat.New("no sealing key is enrolled for %s", h.To)
	}
	if !slices.ContainsFunc(accepted, func(k SealingKey) bool { return k.ID() == h.ToKey }) {
		return refusal.RecipientKeyNotAccepted.New("key %s is not enrolled for %s", h.ToKey.Short(), h.To)
	}
	return nil
}

// Opened is a verified envelope with its payload. Only decrypting makes one.
type Opened struct {
	proven
	payload []byte
	key     *Secret // a pointer, so that printing the struct shows no key
}

// proven embeds Verified under a name that no caller can assign another envelope to.
type proven = Verified

// Open decrypts the payload with whichever of keys it was sealed to.
func (v Verified) Open(directory Directory, keys ...OpeningKey) (Opened, error) {
	if err := v.CheckRecipient(directory); err != nil {
		return Opened{}, err
	}
	p := &v.parsed
	i := slices.IndexFunc(keys, func(k OpeningKey) bool { return k.Public().ID() == p.header.ToKey })
	if i < 0 {
		return Opened{}, refusal.RecipientKeyMismatch.New("the envelope is sealed to key %s of %s, whose private half is not here", p.header.ToKey.Short(), p.header.To)
	}
	shared, ok := keys[i].agree(p.ephemeral)
	if !ok {
		return Opened{}, v.undecryptable()
	}
	return v.OpenDisclosed(p.messageKey(shared[:]))
}

// OpenDisclosed decrypts the payload with a key that its recipient disclosed.
// The cipher does not commit to its key, so a dishonest sender can seal bytes
// that decrypt under two. Trust only a payload that carries its own hash.
func (v Verified) OpenDisclosed(key Secret) (Opened, error) {
	p := &v.parsed
	payload, err := cipherOf(key).Open(nil, p.nonce[:], p.ciphertext, p.senderBinding())
	if err != nil {
		return Opened{}, v.undecryptable()
	}
	return Opened{v, payload, &key}, nil
}

func (v Verified) undecryptable() error {
	return refusal.DecryptionFailed.New("the payload does not decrypt as one from %s", v.Header().From)
}

// Disclose returns the key of this one message. It opens no other.
func (o Opened) Disclose() Secret { return *o.key }

// Payload returns a copy of the plaintext. It is data: it can say anything and authorises nothing.
func (o Opened) Payload() []byte { return bytes.Clone(o.payload) }
