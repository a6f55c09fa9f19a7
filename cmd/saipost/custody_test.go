//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/keyringrig"
	"golang.org/x/sys/unix"
)

const passphrase = "correct h\u00f6rse battery"

// desk is an office whose commands see one session bus, and no terminal unless they are given one.
type desk struct {
	t         *testing.T
	home, bus string
}

func newDesk(t *testing.T, bus string) desk {
	d := desk{t, t.TempDir(), bus}
	d.succeeds("init alice", "alice")
	return d
}

func (d desk) command(line string) *exec.Cmd {
	cmd := command(d.home, strings.Fields(line)...)
	cmd.Env = append(cmd.Env, keyringrig.Variable+"="+d.bus)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (d desk) expect(cmd *exec.Cmd, out string, status int, want string) {
	d.t.Helper()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(out, want) {
		d.t.Fatalf("%q: %v, want status %d and %q\n%s", cmd.Args[1:], cmd.ProcessState, status, want, out)
	}
}

func (d desk) exits(line string, status int, want string) {
	d.t.Helper()
	cmd := d.command(line)
	cmd.Stdin = strings.NewReader(passphrase + "\n" + passphrase + "\n") // which must never count
	out, _ := cmd.CombinedOutput()
	d.expect(cmd, string(out), status, want)
}

func (d desk) succeeds(line, want string) { d.t.Helper(); d.exits(line, 0, want) }
func (d desk) refuses(line, code string)  { d.t.Helper(); d.exits(line+" --json", 1, code) }

// An answer is what happens at one prompt.
type answer func(keyboard io.Writer, process *os.Process) error

func typed(keys string) answer {
	return func(keyboard io.Writer, _ *os.Process) error {
		_, err := io.WriteString(keyboard, keys)
		return err
	}
}

// atTerminal demands one prompt for each answer, no echo, and the terminal's settings back.
func (d desk) atTerminal(line string, status int, want string, answers ...answer) {
	t := d.t
	t.Helper()
	keyboard, tty, err := pty.Open()
	testrig.Must(t, err)
	defer keyboard.Close()
	defer tty.Close()
	settings := func() unix.Termios {
		termios, err := unix.IoctlGetTermios(int(keyboard.Fd()), unix.TCGETS)
		testrig.Must(t, err)
		return *termios
	}
	before := settings()
	cmd := d.command(line)
	var out strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = tty, &out, &out, true
	testrig.Must(t, cmd.Start())
	testrig.Must(t, tty.Close())
	kill := func() { _ = cmd.Process.Kill() }
	defer kill()
	defer time.AfterFunc(2*time.Minute, kill).Stop()

	screen, asked := "", 0
	for buffer := make([]byte, 1024); ; {
		n, err := keyboard.Read(buffer)
		screen += string(buffer[:n])
		if err != nil {
			break
		}
		if strings.Count(screen, ": ") > asked {
			asked++
			if asked > len(answers) {
				t.Fatalf("%s asked too often: %q", line, screen)
			}
			testrig.Must(t, answers[asked-1](keyboard, cmd.Process))
		}
	}
	_ = cmd.Wait()
	d.expect(cmd, out.String(), status, want)
	testrig.Equal(t, "prompts", asked, len(answers))
	testrig.Equal(t, "shown", strings.Contains(screen+out.String(), "battery"), false)
	testrig.Equal(t, "the terminal's settings", settings(), before)
}

func (d desk) plainKeys() bool {
	return strings.Contains(string(testrig.Read(d.t, filepath.Join(d.home, "keys", "bob.json"))), "ed25519_seeds")
}

func TestASeatMovesThroughEveryCustodyAndKeepsItsMail(t *testing.T) {
	bus := keyringrig.Start(t)
	d, right := newDesk(t, bus.Address), typed(passphrase+"\r")
	d.succeeds("seat add bob --custody keyring", "bob")
	for _, text := range []string{"one", "two", "three", "four"} {
		d.succeeds("send --as alice --to bob "+text, "")
	}
	d.succeeds("seat rotate bob", "keyring custody")
	d.succeeds("send --as bob --to alice hello --json", "ACCEPTED")
	d.succeeds("open --as bob --next --raw", "one")
	testrig.Equal(t, "keys in the file", d.plainKeys(), false)

	away := desk{t, d.home, keyringrig.Nowhere(t)}
	away.refuses("open --as bob --next", "KEYRING_UNAVAILABLE")
	away.refuses("seat add carol --custody keyring", "KEYRING_UNAVAILABLE")
	away.succeeds("seat custody bob", "keyring custody")
	away.succeeds("open --as alice --next --raw", "hello")

	d.atTerminal("seat custody bob passphrase", 0, "passphrase custody", right, right)
	testrig.Equal(t, "items left in the keyring", bus.Items(), 0)
	testrig.Equal(t, "keys in the file", d.plainKeys(), false)
	d.atTerminal("seat rotate bob --as bob", 0, "passphrase custody", right)
	d.atTerminal("open --as bob --next --raw", 0, "two", right)

	d.atTerminal("seat custody bob file", 0, "file custody", right)
	testrig.Equal(t, "keys in the file", d.plainKeys(), true)
	d.succeeds("open --as bob --next --raw", "three")

	d.succeeds("seat custody bob keyring", "keyring custody")
	d.succeeds("open --as bob --next --raw", "four")
	d.succeeds("check", "")
}

func TestAPassphraseComesOnlyFromATerminal(t *testing.T) {
	d, right := newDesk(t, keyringrig.Nowhere(t)), typed(passphrase+"\r")
	d.refuses("seat add bob --custody passphrase", "NO_TERMINAL")
	d.atTerminal("seat add bob --custody passphrase --json", 1, "BAD_PASSPHRASE", right, typed("another battery\r"))
	d.atTerminal("seat add bob --custody passphrase", 0, "bob", right, right)
	d.refuses("scan --as bob", "NO_TERMINAL")

	const scan = "scan --as bob --json"
	d.atTerminal(scan, 1, "WRONG_PASSPHRASE", typed("another battery\r"))
	d.atTerminal(scan, 1, "PASSPHRASE_CANCELLED", typed("battery\x03"))
	d.atTerminal(scan, 1, "PASSPHRASE_CANCELLED", func(_ io.Writer, p *os.Process) error { return p.Signal(syscall.SIGTERM) })
	d.atTerminal(scan, 0, `"from":"alice"`, func(keyboard io.Writer, p *os.Process) error {
		d.succeeds("send --as alice --to bob meanwhile", "") // the office is not locked while a person types
		return typed(passphrase+"x\x7f\r")(keyboard, p)
	})
	d.atTerminal("send --as bob --to alice hello --json", 0, "ACCEPTED", right)
}

func TestNoCommandLaunchesABus(t *testing.T) {
	if _, err := os.Stat(fmt.Sprint("/run/user/", os.Getuid())); err == nil {
		t.Skip("without an address, the user's own bus would be found")
	}
	d, bin := newDesk(t, ""), t.TempDir()
	testrig.Must(t, os.WriteFile(filepath.Join(bin, "dbus-launch"), []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o700))
	cmd := d.command("seat add bob --custody keyring --json")
	cmd.Env = append(cmd.Env, "PATH="+bin)
	out, _ := cmd.CombinedOutput()
	d.expect(cmd, string(out), 1, "KEYRING_UNAVAILABLE")
	_, err := os.Stat(filepath.Join(bin, "dbus-launch.ran"))
	testrig.Equal(t, "launched", err == nil, false)
}

func TestFileCustodyTouchesNoBus(t *testing.T) {
	strace, err := exec.LookPath("strace")
	if err != nil {
		testrig.Missing(t, "strace")
	}
	d := newDesk(t, keyringrig.Nowhere(t))
	for line, want := range map[string]bool{"send --as alice --to alice hello": false, "seat custody alice keyring": true} {
		cmd := d.command(line)
		cmd.Path, cmd.Args = strace, append([]string{strace, "-f", "-e", "trace=connect"}, cmd.Args...)
		out, _ := cmd.CombinedOutput()
		testrig.Equal(t, line+" dials the bus", strings.Contains(string(out), `sun_path="`+strings.TrimPrefix(d.bus, "unix:path=")), want)
	}
}
