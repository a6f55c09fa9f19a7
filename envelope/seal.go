package envelope

import (
	"cmp"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/crypto/chacha20poly1305"
)

const (
	signatureDomain = "SAIMAIL-SENV2-SIGNATURE"
	bindingDomain   = "SAIMAIL-SENV2-SENDER-BINDING"
	payloadKeyInfo  = "SAIMAIL-SENV2-PAYLOAD-KEY\x00"
)

// Seal encrypts payload to the recipient's key and signs the header with the
// sender's. It fills in h.FromKey and h.ToKey, and cuts h.Created to seconds.
// Sealing the same payload twice gives two different envelopes.
func Seal(h Header, payload []byte, sender SigningKey, recipient SealingKey) (Parsed, error) {
	var nonce [chacha20poly1305.NonceSize]byte
	_, _ = rand.Read(nonce[:]) // never fails
	return sealWith(h, payload, sender, recipient, NewOpeningKey(NewSecret()), nonce)
}

func sealWith(h Header, payload []byte, sender SigningKey, recipient SealingKey, ephemeral OpeningKey, nonce [chacha20poly1305.NonceSize]byte) (Parsed, error) {
	var badCreated error
	h.Created, badCreated = parseTime(h.Created.UTC().Format(timeLayout))
	if err := cmp.Or(h.Check(), badCreated); err != nil {
		return Parsed{}, err
	}
	if len(payload) > MaxPayload {
		return Parsed{}, refusal.PayloadOversize.New("the payload is over %d bytes", MaxPayload)
	}
	shared, ok := ephemeral.agree(recipient)
	if !ok {
		return Parsed{}, refusal.WeakKey.New("the key of %s has small order, so anyone could open the message", h.To)
	}
	h.FromKey, h.ToKey = sender.Public().ID(), recipient.ID()
	p := Parsed{header: h, ephemeral: ephemeral.Public(), nonce: nonce}
	p.ciphertext = cipherOf(p.messageKey(shared[:])).Seal(nil, nonce[:], payload, p.senderBinding())
	p.cipherHash = HashOf(p.ciphertext)
	copy(p.signature[:], sender.Sign(signatureDomain, p.appendSignedLines(nil)))
	p.encode()
	return p, nil
}

// messageKey derives the key of this one message.
func (p *Parsed) messageKey(shared []byte) Secret {
	key, _ := hkdf.Key(sha256.New, shared, p.ephemeral[:], payloadKeyInfo, chacha20poly1305.KeySize) // cannot fail at this size
	return Secret(key)
}

func cipherOf(key Secret) cipher.AEAD {
	aead, _ := chacha20poly1305.New(key[:]) // cannot fail at this size
	return aead
}

// senderBinding ties the ciphertext to its sender, so that nobody else can sign it as their own.
func (p *Parsed) senderBinding() []byte {
	return labelled(bindingDomain, []byte("FROM:"+p.header.From+"\nFROM_KID:"+p.header.FromKey.String()+"\n"))
}
