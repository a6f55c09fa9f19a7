// Package keyringrig gives a test its own session bus and Secret Service, so that no test reaches the user's keyring.
package keyringrig

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/saipost/saipost/internal/testrig"
)

// Variable is the environment variable that takes a bus's address.
const Variable = "DBUS_SESSION_BUS_ADDRESS"

const (
	service = "org.freedesktop.secrets"
	login   = dbus.ObjectPath("/org/freedesktop/secrets/collection/login")
)

// config names no service folder, so the bus starts nothing by itself.
const config = `<busconfig><type>session</type><listen>unix:dir=DIR</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// Both scripts end when their input does, so nothing outlives even a test that is killed.
const (
	bareScript    = `echo "$DBUS_SESSION_BUS_ADDRESS"; read -r _; true`
	keyringScript = `printf rig | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
` + bareScript + `; kill $!; wait`
)

// Bus is a session bus that stops with its test.
type Bus struct {
	Address string
	t       testing.TB
	conn    *dbus.Conn
}

// Start returns a bus with gnome-keyring on it, empty and unlocked.
func Start(t testing.TB) Bus {
	t.Helper()
	need(t, "gnome-keyring-daemon")
	bus := start(t, keyringScript)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		locked, err := bus.conn.Object(service, login).GetProperty("org.freedesktop.Secret.Collection.Locked")
		if err == nil && locked.Value() == false {
			return bus
		} else if time.Now().After(deadline) {
			t.Fatalf("gnome-keyring did not start: %v", err)
		}
	}
}

// StartBare returns a bus with no Secret Service.
func StartBare(t testing.TB) Bus {
	t.Helper()
	return start(t, bareScript)
}

// Nowhere returns the address of a bus that does not exist.
func Nowhere(t testing.TB) string { return "unix:path=" + filepath.Join(t.TempDir(), "bus") }

// Items counts what the keyring holds.
func (b Bus) Items() int {
	b.t.Helper()
	var items []dbus.ObjectPath
	testrig.Must(b.t, b.conn.Object(service, login).Call("org.freedesktop.Secret.Collection.SearchItems", 0, map[string]string{}).Store(&items))
	return len(items)
}

// Lock locks the keyring. Nobody can be asked to unlock it.
func (b Bus) Lock() {
	b.t.Helper()
	testrig.Must(b.t, b.conn.Object(service, "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login}).Err)
}

func start(t testing.TB, script string) Bus {
	t.Helper()
	need(t, "dbus-run-session")
	dir, err := os.MkdirTemp("", "bus") // t.TempDir can be too long for a socket
	testrig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	file := filepath.Join(dir, "bus.conf")
	testrig.Write(t, file, []byte(strings.Replace(config, "DIR", dir, 1)))

	cmd := exec.CommandContext(context.Background(), "dbus-run-session", "--config-file", file, "--", "sh", "-c", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "DBUS_SYSTEM_BUS_ADDRESS=" + Nowhere(t)}
	var log strings.Builder
	cmd.Stderr = &log
	stdin, err := cmd.StdinPipe()
	testrig.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testrig.Must(t, err)
	testrig.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		if err := cmd.Wait(); t.Failed() {
			t.Logf("the bus ended with %v\n%s", err, &log)
		}
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	testrig.Must(t, err)
	bus := Bus{Address: strings.TrimSpace(address), t: t}
	bus.conn, err = dbus.Connect(bus.Address)
	testrig.Must(t, err)
	t.Cleanup(func() { _ = bus.conn.Close() })
	return bus
}

func need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testrig.Missing(t, program)
	}
}
