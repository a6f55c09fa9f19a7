package mail

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"os"

	"github.com/saipost/saipost/bench/internal/measure"
)

// signature is one for the standard library alone.
type signature struct {
	key           ed25519.PublicKey
	message, made []byte
}

func (s signature) verify() error {
	if !ed25519.Verify(s.key, s.message, s.made) {
		return errors.New("a good signature was refused")
	}
	return nil
}

// signatures has each writer sign as much as a letter's signature covers.
func (w world) signatures(letter []byte) (all []signature) {
	header, _, _ := bytes.Cut(letter, []byte("SIG:"))
	for _, writer := range w.writers {
		key := ed25519.NewKeyFromSeed(writer.secret[:])
		all = append(all, signature{ed25519.PublicKey(key[ed25519.SeedSize:]), header, ed25519.Sign(key, header)})
	}
	return all
}

// appendAndSync returns the median milliseconds of adding one letter to a file in dir.
func appendAndSync(dir string, letters [][]byte) (float64, error) {
	f, err := os.CreateTemp(dir, "bare-")
	if err != nil {
		return 0, err
	}
	took, err := measure.Latency(len(letters), func(i int) error {
		_, err := f.Write(letters[i])
		return errors.Join(err, f.Sync())
	})
	return took, errors.Join(err, f.Close(), os.Remove(f.Name()))
}
