// Package envelope seals and opens SENV2 containers: a clear header signed
// with Ed25519, over a payload sealed to one X25519 key.
//
// Each stage has its own type, and only the stage before can make it:
//
//	Seal, Parse -> Parsed -> Verify -> Verified -> Open -> Opened
//
// so nothing is filed or decrypted before it is verified. The package does no
// I/O. spec/envelope.md defines the format and every refusal.
package envelope

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/crypto/chacha20poly1305"
)

const (
	// MaxPayload is the largest payload, in bytes.
	MaxPayload = 256 << 10
	// MaxContainer is the size past which bytes are refused unparsed.
	MaxContainer = 384 << 10
)

// Error is a refusal: a stable code, a message and a hint.
type Error = refusal.Error

const (
	version         = "SENV2"
	signaturePrefix = "ed25519:"
	ciphertextField = "CIPHERTEXT:"
)

// Parsed is a well-formed container. Nothing that it says is proven yet.
type Parsed struct {
	header     Header
	cipherHash Hash
	ephemeral  SealingKey
	nonce      [chacha20poly1305.NonceSize]byte
	signature  [ed25519.SignatureSize]byte
	ciphertext []byte

	container []byte
	signed    []byte // the lines of container that the signature covers
	id        Hash
}

// ID is the hash of the container's bytes.
func (p Parsed) ID() Hash { return p.id }

// Header returns what the container claims.
func (p Parsed) Header() Header { return p.header }

// Bytes returns a copy of the container.
func (p Parsed) Bytes() []byte { return bytes.Clone(p.container) }

func (p *Parsed) appendSignedLines(b []byte) []byte {
	line := func(name, value string) {
		b = append(append(append(append(b, name...), ':'), value...), '\n')
	}
	h := p.header
	line("FROM", h.From)
	line("FROM_KID", h.FromKey.String())
	line("TO", h.To)
	line("TO_KID", h.ToKey.String())
	line("K", string(h.Kind))
	line("TOPIC", h.Topic)
	line("CREATED", h.Created.UTC().Format(timeLayout))
	if h.TTL != "" {
		line("TTL", string(h.TTL))
	}
	if h.Ref != "" {
		line("REF", string(h.Ref))
	}
	line("CIPHER_HASH", p.cipherHash.String())
	line("EPK", hex.EncodeToString(p.ephemeral[:]))
	line("NONCE", hex.EncodeToString(p.nonce[:]))
	return b
}

// encode writes the one canonical container for p's fields, and derives the rest of p from it.
func (p *Parsed) encode() {
	const usualHeader = 768
	b := make([]byte, 0, usualHeader+base64.StdEncoding.EncodedLen(len(p.ciphertext)))
	b = p.appendSignedLines(append(b, version+"\n"...))
	signedEnd := len(b)
	b = hex.AppendEncode(append(b, "SIG:"+signaturePrefix...), p.signature[:])
	b = base64.StdEncoding.AppendEncode(append(b, "\n\n"+ciphertextField...), p.ciphertext)
	b = append(b, '\n')
	p.container = b
	p.signed = p.container[len(version)+1 : signedEnd]
	p.id = HashOf(p.container)
}
