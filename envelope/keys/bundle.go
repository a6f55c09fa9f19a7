package keys

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/text/unicode/norm"
)

const (
	bundleLabel = "saipost key bundle 1"
	// MaxBundle is the size of the largest sealed bundle, in bytes: tens of thousands of seats.
	MaxBundle = 32 << 20
)

// Bundle is the key files of a folder, as they were at one moment.
type Bundle struct {
	files map[string][]byte // by file name
}

// Bundle reads the office's key file and every seat's. It asks neither a person nor the keyring.
func (d Dir) Bundle() (Bundle, error) {
	b := Bundle{map[string][]byte{}}
	if _, err := d.Office(); err != nil {
		return b, err
	}
	seats, err := d.Seats()
	if err != nil {
		return b, err
	}
	names := []string{officeFile}
	for _, seat := range seats {
		names = append(names, seat+seatSuffix)
	}
	for _, name := range names {
		file, _ := d.named(name)
		if file, err = d.read(file); err != nil {
			return b, err
		}
		b.files[name] = file.text
	}
	return b, nil
}

// named returns the key file with that name, if it is the name of one.
func (d Dir) named(name string) (f keyFile, ok bool) {
	if seat, ok := strings.CutSuffix(name, seatSuffix); ok {
		return d.fileOf(seat), envelope.CheckSeat(seat) == nil
	}
	return d.officeFile(), name == officeFile
}

// Unpack writes a bundle's files. It replaces none.
func (d Dir) Unpack(b Bundle) error {
	return d.locked(func() error {
		for name, text := range b.files {
			file, ok := d.named(name)
			if !ok {
				return refusal.BadKeyFile.New("%s is not the name of a key file", refusal.Quote(name))
			}
			if _, err := d.read(file); err == nil || errors.Is(err, refusal.BadKeyFile) {
				return refusal.BadKeyFile.New("%s is there already", file.path)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			file, err := file.holding(text)
			if err == nil {
				err = d.write(file)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// CheckPassphrase refuses a new passphrase that is too short or too long.
func CheckPassphrase(passphrase string) error {
	if n := utf8.RuneCountInString(norm.NFKC.String(passphrase)); n < minPassphrase || n > maxPassphrase {
		return refusal.BadPassphrase.New("a passphrase has %d to %d characters", minPassphrase, maxPassphrase)
	}
	return nil
}

// Seal encrypts the bundle as a vault is, under a label of its own.
func (b Bundle) Seal(passphrase string) ([]byte, error) {
	plain, err := json.Marshal(b.files)
	if err := errors.Join(err, CheckPassphrase(passphrase)); err != nil {
		return nil, err
	}
	how := newKDF()
	sealed, err := json.Marshal(newVault(how, how.derive(norm.NFKC.String(passphrase)), plain, bundleLabel))
	if len(sealed) > MaxBundle {
		return nil, refusal.BadKeyFile.New("the key files come to over %d MiB", MaxBundle>>20).WithHint("Leave the keys out, and copy keys/ by other means.")
	}
	return sealed, err
}

// OpenBundle decrypts what Seal wrote.
func OpenBundle(sealed []byte, passphrase string) (b Bundle, err error) {
	var v vault
	if json.Unmarshal(sealed, &v) != nil || !v.valid() {
		return b, refusal.BadKeyFile.New("the encrypted keys are not as this version writes them")
	}
	plain, err := vaultCipher(v.derive(norm.NFKC.String(passphrase))).Open(nil, v.Nonce, v.Sealed, []byte(bundleLabel))
	if err != nil {
		return b, refusal.WrongPassphrase.New("that is not the passphrase of these keys")
	}
	err = decode(plain, &b.files)
	return b, err
}
