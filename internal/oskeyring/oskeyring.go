// Package oskeyring is the system's keyring with a time limit, which fails only by name.
package oskeyring

import (
	"errors"
	"os/exec"
	"syscall"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/zalando/go-keyring"
)

// Backend is a keyring whose calls may never return.
type Backend interface {
	Reach() error
	Get(account string) (string, error)
	Set(account, secret string) error
	Delete(account string) error
}

type system struct{ service string }

func (s system) Get(account string) (string, error) { return keyring.Get(s.service, account) }
func (s system) Set(account, secret string) error   { return keyring.Set(s.service, account, secret) }
func (s system) Delete(account string) error        { return keyring.Delete(s.service, account) }

// Ring is one service's secrets. Its methods take the secret's owner, which is all that their refusals name.
type Ring struct {
	Backend  Backend
	Patience time.Duration // for each call
}

// Of leaves a person time to answer an unlock dialog.
func Of(service string) Ring { return Ring{system{service}, 20 * time.Second} }

// Get refuses with refusal.KeyringEntryMissing only if the keyring said so.
func (r Ring) Get(owner, account string) (string, error) {
	return r.call(owner, func() (string, error) { return r.Backend.Get(account) })
}

// Set replaces any secret that the account had.
func (r Ring) Set(owner, account, secret string) error {
	_, err := r.call(owner, func() (string, error) { return "", r.Backend.Set(account, secret) })
	return err
}

// Delete refuses as Get does.
func (r Ring) Delete(owner, account string) error {
	_, err := r.call(owner, func() (string, error) { return "", r.Backend.Delete(account) })
	return err
}

// call abandons what takes too long, as go-keyring cannot be cancelled.
func (r Ring) call(owner string, do func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		err := r.Backend.Reach()
		if err == nil {
			text, err = do()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return text, named(owner, err)
	case <-time.After(r.Patience):
		return "", refusal.KeyringTimeout.New("the keyring did not answer about %s within %s", owner, r.Patience)
	}
}

// named never passes on a backend's words, which can quote a secret.
func named(owner string, err error) error {
	var (
		exit  *exec.ExitError
		errno syscall.Errno
	)
	name, absent := busError(err)
	switch {
	case err == nil || errors.Is(err, refusal.KeyringUnavailable):
		return err
	case errors.Is(err, keyring.ErrNotFound):
		return refusal.KeyringEntryMissing.New("this user's keyring does not have the keys of %s", owner)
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
	return refusal.KeyringFailed.New("the keyring refused a request about %s: %s", owner, name)
}
