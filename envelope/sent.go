package envelope

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/crypto/chacha20poly1305"
)

const oneTimeKeyInfo = "SAIPOST-ONE-TIME-KEY-1"

// SealRereadable is Seal, for an envelope that [Verified.Reread] opens for whoever has the sender's key.
// Nobody else can tell the two apart.
func SealRereadable(h Header, payload []byte, sender SigningKey, recipient SealingKey) (Parsed, error) {
	var nonce [chacha20poly1305.NonceSize]byte
	_, _ = rand.Read(nonce[:]) // never fails
	return sealWith(h, payload, sender, recipient, sender.oneTimeKey(nonce, recipient), nonce)
}

// oneTimeKey derives an envelope's X25519 key from the key that signs it, so replacing that ends a thief's reach.
func (k SigningKey) oneTimeKey(nonce [chacha20poly1305.NonceSize]byte, recipient SealingKey) OpeningKey {
	info := labelled(oneTimeKeyInfo, recipient[:])
	secret, _ := hkdf.Key(sha256.New, k.private.Seed(), nonce[:], string(info), len(Secret{})) // cannot fail at this size
	return NewOpeningKey(Secret(secret))
}

// Reread decrypts the payload for its sender, with whichever of keys signed it.
func (v Verified) Reread(directory Directory, keys ...SigningKey) (Opened, error) {
	if err := v.CheckRecipient(directory); err != nil {
		return Opened{}, err
	}
	p, h := &v.parsed, v.Header()
	signer := slices.IndexFunc(keys, func(k SigningKey) bool { return k.Public().ID() == h.FromKey })
	if signer < 0 {
		const text = "%s was signed with key %s of %s, whose private half is not here"
		return Opened{}, refusal.NotRereadable.New(text, p.id.Short(), h.FromKey.Short(), h.From).
			WithHint("Open it on the machine that sent it.")
	}
	accepted := directory.Keys(h.To).Sealing
	recipient := accepted[slices.IndexFunc(accepted, func(k SealingKey) bool { return k.ID() == h.ToKey })]
	ephemeral := keys[signer].oneTimeKey(p.nonce, recipient)
	if ephemeral.Public() != p.ephemeral {
		const text = "only %s can open %s: an older release, or another program, sealed it with a key that it then forgot"
		return Opened{}, refusal.NotRereadable.New(text, h.To, p.id.Short())
	}
	shared, ok := ephemeral.agree(recipient)
	if !ok {
		return Opened{}, v.undecryptable()
	}
	return v.OpenDisclosed(p.messageKey(shared[:]))
}
