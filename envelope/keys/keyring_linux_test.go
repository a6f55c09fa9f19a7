package keys

import (
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/keyringrig"
)

// use points go-keyring at a bus, and afterwards drops the connection that it keeps.
func use(t *testing.T, bus keyringrig.Bus) keyringrig.Bus {
	t.Setenv(keyringrig.Variable, bus.Address)
	t.Cleanup(func() {
		if conn, err := dbus.SessionBus(); err == nil {
			_ = conn.Close()
		}
	})
	return bus
}

func TestARealSecretService(t *testing.T) {
	bus := use(t, keyringrig.Start(t))
	first, second := In(disk.OS{}, t.TempDir()), In(disk.OS{}, t.TempDir())
	_, err := first.EnsureSeatIn("bob", Keyring)
	testrig.Must(t, err)
	other, err := second.EnsureSeatIn("bob", Keyring)
	testrig.Must(t, err)
	testrig.Must(t, first.Add("bob", pairs(62)))
	id, err := first.Grow("bob")
	testrig.Must(t, err)
	testrig.Equal(t, "keys", id.keys.count(), 128)
	holds(t, first, Keyring, id)
	inFiles(t, first, id, false)

	before := text(t, first)
	testrig.Must(t, first.Move("bob", File))
	holds(t, first, File, id)
	holds(t, second, Keyring, other)
	testrig.Equal(t, "items, all the other office's", bus.Items(), 1)

	stale := In(disk.OS{}, t.TempDir())
	testrig.Write(t, stale.fileOf("bob").path, []byte(before))
	_, err = stale.EnsureSeatIn("bob", Keyring)
	testrig.Refused(t, err, refusal.KeyringEntryMissing)

	bus.Lock()
	_, err = second.Asking(nil).Seat("bob")
	testrig.Refused(t, err, refusal.KeyringFailed)
	testrig.Refused(t, first.Move("bob", Keyring), refusal.KeyringFailed)
	holds(t, first, File, id)
}

func TestNoKeyringIsRefusedByName(t *testing.T) {
	refuses := func(t *testing.T, code refusal.Code) {
		dir := In(disk.OS{}, t.TempDir())
		_, err := dir.EnsureSeatIn("bob", Keyring)
		testrig.Refused(t, err, code)
		_, err = dir.Custody("bob")
		testrig.Refused(t, err, refusal.PrivateKeyAbsent)
		id, err := dir.EnsureSeatIn("bob", File)
		testrig.Must(t, err)
		testrig.Refused(t, dir.Move("bob", Keyring), code)
		holds(t, dir, File, id)
	}
	t.Run("no bus", func(t *testing.T) {
		t.Setenv(keyringrig.Variable, keyringrig.Nowhere(t))
		refuses(t, refusal.KeyringUnavailable)
	})
	t.Run("no service", func(t *testing.T) {
		use(t, keyringrig.StartBare(t))
		refuses(t, refusal.KeyringUnavailable)
	})
}
