package keys

import (
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// Custody is where a seat's private keys are kept. None ever stands in for another.
type Custody string

// The custodies.
const (
	File       Custody = "file"       // in the seat's file, as they are
	Keyring    Custody = "keyring"    // in the operating system's keyring
	Passphrase Custody = "passphrase" // in the seat's file, encrypted
)

// ParseCustody reads a custody's name, in any letter case.
func ParseCustody(typed string) (Custody, error) {
	custody := Custody(strings.ToLower(strings.TrimSpace(typed)))
	if err := custody.check(); err != nil {
		return "", err
	}
	return custody, nil
}

func (c Custody) check() error {
	if c != File && c != Keyring && c != Passphrase {
		return refusal.BadCustody.New("%s is not a custody", refusal.Quote(string(c)))
	}
	return nil
}

// An Asker shows a person the prompt and returns the passphrase that they type.
// It may be called for several seats at once.
type Asker func(prompt string) (passphrase string, err error)
