package keys

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/zalando/go-keyring"
)

const (
	keyringService  = "saipost"
	keyringPatience = 20 * time.Second // for each call: time for a person to answer an unlock dialog
	keysPerEntry    = 16               // of each sort: 2,183 bytes, where Windows allows 2,560
)

// entry names one item in the keyring. It is random and its item is never rewritten,
// so two offices cannot collide, nor a copy of a folder overwrite the keys of its original.
type entry string

func newEntry() entry { return entry(rand.Text()) }

func (e entry) malformed() bool {
	return len(e) < 26 || len(e) > 64 || strings.Trim(string(e), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") != ""
}

func (e entry) account(seat string) string { return seat + "/" + string(e) }

// backend is a keyring whose calls may never return.
type backend interface {
	reach() error
	get(account string) (string, error)
	set(account, secret string) error
	delete(account string) error
}

type systemKeyring struct{}

func (systemKeyring) get(account string) (string, error) { return keyring.Get(keyringService, account) }
func (systemKeyring) delete(account string) error        { return keyring.Delete(keyringService, account) }
func (systemKeyring) set(account, secret string) error {
	return keyring.Set(keyringService, account, secret)
}

// ring is a keyring with a time limit, which fails only by name.
type ring struct {
	backend  backend
	patience time.Duration
}

// store puts keys in new entries. With an error it returns those that may have been made.
func (r ring) store(seat string, keys secrets) (made []entry, err error) {
	for err == nil && keys.count() > 0 {
		var head secrets
		head, keys = keys.split(keysPerEntry, keysPerEntry)
		e := newEntry()
		made = append(made, e)
		_, err = r.call(seat, func() (string, error) {
			text, err := json.Marshal(head)
			if err != nil {
				return "", err
			}
			return "", r.backend.set(e.account(seat), string(text))
		})
	}
	return made, err
}

func (r ring) fetch(seat string, entries []entry) (keys secrets, err error) {
	for _, e := range entries {
		text, err := r.call(seat, func() (string, error) { return r.backend.get(e.account(seat)) })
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
		_, err := r.call(seat, func() (string, error) { return "", r.backend.delete(e.account(seat)) })
		if err != nil && !errors.Is(err, refusal.KeyringEntryMissing) {
			return err
		}
	}
	return nil
}

// call abandons what takes too long, as go-keyring cannot be cancelled.
func (r ring) call(seat string, do func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		err := r.backend.reach()
		if err == nil {
			text, err = do()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return text, named(seat, err)
	case <-time.After(r.patience):
		return "", refusal.KeyringTimeout.New("the keyring did not answer about %s within %s", seat, r.patience)
	}
}

// named never passes on a backend's words, which can quote a secret.
func named(seat string, err error) error {
	var (
		exit  *exec.ExitError
		errno syscall.Errno
	)
	name, absent := busError(err)
	switch {
	case err == nil || errors.Is(err, refusal.KeyringUnavailable):
		return err
	case errors.Is(err, keyring.ErrNotFound):
		return refusal.KeyringEntryMissing.New("this user's keyring does not have the keys of %s", seat)
	case absent || errors.Is(err, keyring.ErrUnsupportedPlatform):
		return refusal.KeyringUnavailable.New("no keyring runs here")
	case name != "":
	case errors.As(err, &exit):
		name = exit.String()
	case errors.As(err, &errno):
		name = errno.Error()
	default:
		name = "it may be locked"
	}
	return refusal.KeyringFailed.New("the keyring refused a request about %s: %s", seat, name)
}
