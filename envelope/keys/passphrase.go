package keys

import (
	"cmp"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/text/unicode/norm"
)

const (
	vaultScheme = "argon2id-xchacha20poly1305"
	vaultLabel  = "saipost key vault 1"

	minPassphrase = 8 // characters
	maxPassphrase = 1024
)

// kdf is how a passphrase becomes a key.
type kdf struct {
	Scheme    string `json:"scheme"`
	Passes    uint32 `json:"passes"`
	MemoryKiB uint32 `json:"memory_kib"`
	Lanes     uint8  `json:"lanes"`
	Salt      string `json:"salt"`
}

// newKDF takes the second recommended setting of RFC 9106.
func newKDF() kdf {
	return kdf{Scheme: vaultScheme, Passes: 3, MemoryKiB: 64 << 10, Lanes: 4, Salt: rand.Text()}
}

func (s kdf) derive(passphrase string) envelope.Secret {
	return envelope.Secret(argon2.IDKey([]byte(passphrase), []byte(s.Salt), s.Passes, s.MemoryKiB, s.Lanes, chacha20poly1305.KeySize))
}

// vault is a seat's private keys, encrypted.
type vault struct {
	kdf
	Nonce  []byte `json:"nonce"`
	Sealed []byte `json:"sealed"`
}

// valid bounds the cost, so that a damaged file cannot take all memory or run for hours.
func (v vault) valid() bool {
	return v.Scheme == vaultScheme &&
		1 <= v.Passes && v.Passes <= 16 &&
		8<<10 <= v.MemoryKiB && v.MemoryKiB <= 1<<20 &&
		1 <= v.Lanes && v.Lanes <= 16 &&
		16 <= len(v.Salt) && len(v.Salt) <= 64 &&
		len(v.Nonce) == chacha20poly1305.NonceSizeX && len(v.Sealed) > chacha20poly1305.Overhead
}

func vaultCipher(key envelope.Secret) cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(key[:]) // cannot fail at this size
	return aead
}

// sealVault encrypts keys under a passphrase that d has already been told.
func (d Dir) sealVault(keys secrets, chosenKDF func() (kdf, error)) (*vault, error) {
	how, err := chosenKDF()
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	d.memory.Lock()
	defer d.memory.Unlock()
	key, ok := d.memory.derived[how]
	if !ok {
		return nil, refusal.PassphraseRequired.New("the passphrase has not been given")
	}
	return newVault(how, key, plain, vaultLabel), nil
}

func newVault(how kdf, key envelope.Secret, plain []byte, label string) *vault {
	nonce := make([]byte, chacha20poly1305.NonceSizeX)
	_, _ = rand.Read(nonce) // never fails
	return &vault{how, nonce, vaultCipher(key).Seal(nil, nonce, plain, []byte(label))}
}

// openVault needs the lock of d's memory.
func (d Dir) openVault(f keyFile) (keys secrets, err error) {
	v := f.Vault
	key, ok := d.memory.derived[v.kdf]
	if !ok {
		passphrase, err := d.passphrase(f.seat, "Passphrase for "+f.seat+": ")
		if err != nil {
			return secrets{}, err
		}
		key = v.derive(passphrase)
	}
	plain, err := vaultCipher(key).Open(nil, v.Nonce, v.Sealed, []byte(vaultLabel))
	if err != nil {
		return secrets{}, refusal.WrongPassphrase.New("that is not the passphrase of %s, or %s is damaged", f.seat, f.path)
	}
	d.memory.derived[v.kdf] = key
	err = decode(plain, &keys)
	return keys, err
}

// choosePassphrase asks twice for a new passphrase, and remembers its key.
func (d Dir) choosePassphrase(seat string) (kdf, error) {
	first, err := d.passphrase(seat, "New passphrase for "+seat+": ")
	if err := cmp.Or(err, CheckPassphrase(first)); err != nil {
		return kdf{}, err
	}
	second, err := d.passphrase(seat, "The same passphrase again: ")
	if err != nil {
		return kdf{}, err
	}
	if first != second {
		return kdf{}, refusal.BadPassphrase.New("the two passphrases differ")
	}
	how := newKDF()
	key := how.derive(first)
	d.memory.Lock()
	defer d.memory.Unlock()
	d.memory.derived[how] = key
	return how, nil
}

// passphrase normalises the answer, as keyboards encode the same letters differently.
func (d Dir) passphrase(seat, prompt string) (string, error) {
	if d.ask == nil {
		return "", refusal.PassphraseRequired.New("the keys of %s need a passphrase, and there is nobody to ask", seat)
	}
	typed, err := d.ask(prompt)
	return norm.NFKC.String(typed), err
}
