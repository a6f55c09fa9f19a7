package main

import (
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/keyringrig"
)

const handle = "credential://example/lab"

func TestASecretInARealKeyring(t *testing.T) {
	bus := keyringrig.Start(t)
	t.Setenv(keyringrig.Variable, bus.Address)
	t.Cleanup(func() { // the keyring library keeps its connection
		if conn, err := dbus.SessionBus(); err == nil {
			_ = conn.Close()
		}
	})
	t.Setenv("OPENAI_API_KEY", "a-variable-that-nobody-asked-for")
	s, u := serve(t, sound), newUser(t)
	folder := u.registers("stability")
	run := []string{"run", folder, "--endpoint", s.url, "--credential", handle}
	u.runs(1, "NOT_PROVISIONED", run...)
	u.runs(1, "BAD_HANDLE", "credential", "store", secret)
	u.runs(1, "NO_TERMINAL", "credential", "store", handle)
	u.types = new("an-older-key")
	u.runs(0, "stored", "credential", "store", handle)
	u.types = new(secret + " ")
	u.runs(0, "rotated", "credential", "store", handle)
	u.types = new("")
	u.runs(1, "BAD_SECRET", "credential", "store", handle)
	u.runs(0, "provisioned in Secret Service", "credential", "status", handle)
	testrig.Equal(t, "items", bus.Items(), 1)

	u.runs(0, `"credential":{"source":"keyring","handle":"`+handle+`","backend":"Secret Service"}`, append(run, "--json")...)
	testrig.Equal(t, "authorization", s.requests()[0].authorization, "Bearer "+secret)
	testrig.Equal(t, "files with the secret", len(testrig.FilesHolding(t, folder, []byte(secret))), 0)
	u.runs(0, "deleted", "credential", "delete", handle)
	u.runs(0, "absent", "credential", "delete", handle)

	bus.Lock()
	for _, verb := range []string{"store", "status", "delete"} {
		u.runs(1, "STORE_FAILED", "credential", verb, handle)
	}
}

func TestWithNoKeyringNothingStandsIn(t *testing.T) {
	t.Setenv(keyringrig.Variable, keyringrig.Nowhere(t))
	t.Setenv("OPENAI_API_KEY", secret)
	s, u := serve(t, sound), newUser(t)
	for _, verb := range []string{"store", "status", "delete"} {
		u.runs(1, "UNSUITABLE_BACKEND", "credential", verb, handle)
	}
	u.runs(1, "UNSUITABLE_BACKEND", "run", u.registers("stability"), "--endpoint", s.url, "--credential", handle)
	testrig.Equal(t, "requests", len(s.requests()), 0)
}
