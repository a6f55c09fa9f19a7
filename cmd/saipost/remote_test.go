package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestARemoteSeatNoticesASwappedKey(t *testing.T) {
	office, elsewhere, card := t.TempDir(), filepath.Join(t.TempDir(), "keys only"), filepath.Join(t.TempDir(), "card")
	run(t, office, "init", "planner")
	testrig.Write(t, card, run(t, elsewhere, "seat", "keygen", "builder"))
	run(t, office, "seat", "import", "builder", card)
	d := mustStart(t, office, "--listen", "127.0.0.1:0")
	address := testrig.Decode[struct{ Listen string }](t, []byte(d.ready)).Listen
	remotely := func(args ...string) []string { return append(args, "--as", "builder", "--office", address) }
	send := remotely("send", "--to", "planner", "hello")
	run(t, elsewhere, remotely("pin", "office", strings.TrimSpace(string(run(t, office, "ledger", "key"))))...)
	run(t, elsewhere, send...)
	run(t, elsewhere, remotely("seat", "rotate", "builder")...)
	run(t, elsewhere, remotely("pin", "list")...)

	run(t, office, "seat", "rotate", "planner") // which the operator could do with keys of its own
	id := strings.Fields(string(run(t, office, "send", "--as", "planner", "--to", "builder", "obey")))[1]
	run(t, elsewhere, remotely("seat", "list")...)
	for _, args := range [][]string{send, append(send, "--queue"), remotely("open", id), remotely("pin", "list")} {
		testrig.Equal(t, args[0], refusalOf(t, elsewhere, args...).Code, refusal.PeerKeysChanged)
	}
	testrig.Write(t, card, run(t, office, "seat", "card", "planner"))
	run(t, elsewhere, remotely("pin", "seat", "planner", card)...)
	run(t, elsewhere, remotely("open", id)...)

	// A card shows up a key that was swapped before first sight, and a revocation launders no unpinned key.
	testrig.Write(t, card, run(t, t.TempDir(), "seat", "keygen", "planner"))
	for _, args := range [][]string{remotely("pin", "seat", "planner", card), send} {
		testrig.Equal(t, args[0], refusalOf(t, elsewhere, args...).Code, refusal.PeerKeysChanged)
	}
	run(t, office, "seat", "revoke", "planner")
	run(t, office, "seat", "rotate", "planner")
	testrig.Write(t, card, run(t, office, "seat", "card", "planner"))
	run(t, elsewhere, remotely("pin", "seat", "planner", card)...)
	run(t, elsewhere, send...)
	testrig.Equal(t, "under an unpinned key", refusalOf(t, elsewhere, remotely("open", id)...).Code, refusal.PeerKeysChanged)

	// A key that is added to its own seat would let another read its mail.
	testrig.Write(t, card, run(t, t.TempDir(), "seat", "keygen", "builder"))
	run(t, office, "seat", "import", "builder", card)
	testrig.Equal(t, "its own seat", refusalOf(t, elsewhere, send...).Code, refusal.PeerKeysChanged)

	testrig.Must(t, d.stop())
	impostor := t.TempDir()
	run(t, impostor, "init")
	mustStart(t, impostor, "--listen", strings.TrimPrefix(address, "http://"))
	testrig.Equal(t, "another office", refusalOf(t, elsewhere, remotely("scan")...).Code, refusal.OfficeKeyChanged)
}

func TestDamagedPinsAreNotTakenForNone(t *testing.T) {
	office := t.TempDir()
	run(t, office, "init", "planner")
	address := testrig.Decode[struct{ Listen string }](t, []byte(mustStart(t, office, "--listen", "127.0.0.1:0").ready)).Listen
	testrig.Equal(t, "a second daemon", refusalOf(t, office, "serve").Code, refusal.DaemonRunning)
	scan := []string{"scan", "--as", "planner", "--office", address}
	run(t, office, scan...)
	pins, _ := filepath.Glob(filepath.Join(office, "pins", "*.json"))
	for _, file := range pins {
		testrig.Write(t, file, []byte("{"))
	}
	testrig.Equal(t, "with its pins cut short", refusalOf(t, office, scan...).Code, refusal.PinsDamaged)
}
