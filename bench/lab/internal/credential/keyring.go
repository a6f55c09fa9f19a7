package credential

import (
	"cmp"
	"errors"
	"regexp"
	"runtime"
	"strings"

	"github.com/saipost/saipost/bench/lab/internal/fault"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/oskeyring"
	"github.com/saipost/saipost/internal/refusal"
)

// Handle locates a secret in the keyring, and is safe to log.
type Handle struct{ account string }

var handleForm = regexp.MustCompile(`^credential://([a-z0-9][a-z0-9._-]{0,63}/[a-z0-9][a-z0-9._-]{0,63})$`)

// ParseHandle ignores letter case. An error never quotes what was typed, which may be a secret.
func ParseHandle(typed string) (Handle, error) {
	parts := handleForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(typed)))
	if parts == nil {
		return Handle{}, fault.BadHandle.New("that is no handle: a service and a name each have up to 64 letters, digits, dots, dashes and underscores")
	}
	return Handle{parts[1]}, nil
}

func (h Handle) String() string { return "credential://" + h.account }

// ring is a service of the lab's own, so that no handle reaches a seat's keys or another program's secret.
var ring = oskeyring.Of("saipost-lab")

// backend is the only store that the keyring library has for this system: it has no null or plain-text one.
var backend = cmp.Or(map[string]string{"darwin": "Keychain", "windows": "Credential Manager"}[runtime.GOOS], "Secret Service")

// Load reads the handle's secret.
func (h Handle) Load() (Secret, error) {
	value, err := ring.Get(h.String(), h.account)
	if err != nil {
		return Secret{}, h.named(err)
	}
	return newSecret(value, Origin{Source: "keyring", Handle: h.String(), Backend: backend})
}

// Store asks for a secret once the keyring has answered, replaces any that the handle had, and reads it back.
func (h Handle) Store(ask keys.Asker) (rotated bool, err error) {
	_, err = ring.Get(h.String(), h.account)
	if rotated = err == nil; !rotated && !errors.Is(err, refusal.KeyringEntryMissing) {
		return false, h.named(err)
	}
	typed, err := ask("Secret for " + h.String() + ": ")
	if errors.Is(err, refusal.NoTerminal) {
		return false, refusal.NoTerminal.New("there is no terminal to ask at").WithHint("Run this at a terminal: a secret is never stored from an argument or a pipe.")
	} else if err != nil {
		return false, fault.BadSecret.New("no secret was given").WithHint("Nothing was changed.")
	}
	secret, err := newSecret(typed, Origin{})
	if err != nil {
		return false, err
	}
	if err := ring.Set(h.String(), h.account, secret.Reveal()); err != nil {
		return false, h.named(err)
	}
	if kept, err := h.Load(); err != nil || kept.Reveal() != secret.Reveal() {
		return false, fault.StoreFailed.New("the keyring did not give back the secret of %s", h)
	}
	return rotated, nil
}

// Delete reports a secret as absent only if the keyring said so.
func (h Handle) Delete() (absent bool, err error) {
	err = ring.Delete(h.String(), h.account)
	if errors.Is(err, refusal.KeyringEntryMissing) {
		return true, nil
	}
	return false, h.named(err)
}

// named gives the keyring's refusals the lab's codes, whose hints are not about seats.
func (h Handle) named(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, refusal.KeyringEntryMissing):
		return fault.NotProvisioned.New("the keyring has no secret for %s", h)
	case errors.Is(err, refusal.KeyringUnavailable):
		return fault.UnsuitableBackend.New("%s", refusal.From(err).Message)
	}
	return fault.StoreFailed.New("%s", refusal.From(err).Message)
}
