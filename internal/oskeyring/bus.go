//go:build linux || netbsd || openbsd || ((freebsd || dragonfly) && cgo)

package oskeyring

import (
	"errors"
	"strings"

	"github.com/godbus/dbus/v5"
	"github.com/saipost/saipost/internal/refusal"
)

// Reach looks for the session bus first, or go-keyring would launch one that nobody stops.
func (system) Reach() error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return refusal.KeyringUnavailable.New("there is no session bus to reach a keyring by: %v", err)
	}
	return bus.Close()
}

// busError returns the name of a D-Bus error, and whether it says that the bus has no Secret Service.
func busError(err error) (name string, absent bool) {
	var failure dbus.Error
	if !errors.As(err, &failure) {
		return "", false
	}
	kind := strings.TrimPrefix(failure.Name, "org.freedesktop.DBus.Error.")
	return failure.Name, kind == "ServiceUnknown" || kind == "NameHasNoOwner" || strings.HasPrefix(kind, "Spawn.")
}
