package keys

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"

	"github.com/saipost/saipost/internal/oskeyring"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	keyringService = "saipost"
	keysPerEntry   = 16 // of each sort: 2,183 bytes, where Windows allows 2,560
)

// entry names one item in the keyring. It is random and its item is never rewritten,
// so two offices cannot collide, nor a copy of a folder overwrite the keys of its original.
type entry string

func newEntry() entry { return entry(rand.Text()) }

func (e entry) malformed() bool {
	return len(e) < 26 || len(e) > 64 || strings.Trim(string(e), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") != ""
}

func (e entry) account(seat string) string { return seat + "/" + string(e) }

// ring keeps seats' keys in the keyring.
type ring struct{ oskeyring.Ring }

// store puts keys in new entries. With an error it returns those that may have been made.
func (r ring) store(seat string, keys secrets) (made []entry, err error) {
	for err == nil && keys.count() > 0 {
		var head secrets
		head, keys = keys.split(keysPerEntry, keysPerEntry)
		e := newEntry()
		made = append(made, e)
		var text []byte
		if text, err = json.Marshal(head); err == nil {
			err = r.Set(seat, e.account(seat), string(text))
		}
	}
	return made, err
}

func (r ring) fetch(seat string, entries []entry) (keys secrets, err error) {
	for _, e := range entries {
		text, err := r.Get(seat, e.account(seat))
		if err != nil {
			return secrets{}, err
		}
		var part secrets
		if decode([]byte(text), &part) != nil {
			return secrets{}, refusal.KeysMismatch.New("the keyring's entry %s holds no keys", e.account(seat))
		}
		keys = keys.with(part)
	}
	return keys, nil
}

// remove succeeds once the keyring has none of the entries.
func (r ring) remove(seat string, entries []entry) error {
	for _, e := range entries {
		err := r.Delete(seat, e.account(seat))
		if err != nil && !errors.Is(err, refusal.KeyringEntryMissing) {
			return err
		}
	}
	return nil
}
