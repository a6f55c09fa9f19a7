//go:build linux

package main

import (
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/saipost/saipost/internal/testrig"
)

// drawn returns what a command writes to a terminal that is its standard error.
func drawn(t *testing.T, home string, columns uint16, args ...string) string {
	cmd := command(home, args...)
	return onScreen(t, cmd, &cmd.Stderr, columns)
}

// onScreen runs a command with one of its streams on a terminal, and returns what that got.
func onScreen(t *testing.T, cmd *exec.Cmd, stream *io.Writer, columns uint16) string {
	screen, tty, err := pty.Open()
	testrig.Must(t, err)
	defer screen.Close()
	testrig.Must(t, pty.Setsize(screen, &pty.Winsize{Cols: columns, Rows: 24}))
	*stream = tty
	testrig.Must(t, cmd.Start())
	testrig.Must(t, tty.Close())
	out, _ := io.ReadAll(screen) // a terminal ends with an error
	testrig.Must(t, cmd.Wait())
	return string(out)
}

func TestLongCommandsDrawABarOnATerminalAndClearIt(t *testing.T) {
	t.Parallel()
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "b.tar")
	run(t, home, "init", "alice", "bob")
	run(t, home, "send", "--as", "alice", "--to", "alice", "hello")
	run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	run(t, home, "remember", "--as", "alice", "The cache is cold")
	draws := func(home, want string, args ...string) {
		t.Helper()
		if out := drawn(t, home, 100, args...); !regexp.MustCompile(`^[^\n]*` + want + `[^\n]*\r +\r$`).MatchString(out) {
			t.Errorf("%q drew %q, want %s", args, out, want)
		}
	}
	const half = `verifying mail \[={10} {10}\]  50% 1/2 `
	draws(home, half, "check")
	mustStart(t, home)
	draws(home, half, "check")
	draws(home, `rebuilding from mail/index.jsonl \[`, "check", "--rebuild")
	draws(home, `verifying the ledger \[.* 0/4 `, "ledger", "verify")
	draws(home, `copying mail/ \[`, "backup", file)
	draws(t.TempDir(), `unpacking \[.*`+half, "restore", file)
	testrig.Equal(t, "under --json", drawn(t, home, 100, "check", "--json"), "")
	for line := range strings.SplitSeq(drawn(t, home, 20, "check"), "\r") {
		testrig.Equal(t, "fits: "+line, len(line) < 20, true)
	}
}

func TestABackupsPassphraseIsAskedAtTheTerminal(t *testing.T) {
	t.Parallel()
	d, file, right := newDesk(t, ""), filepath.Join(t.TempDir(), "b.tar"), typed(passphrase+"\r")
	d.refuses("backup --with-keys "+file, "NO_TERMINAL")
	d.atTerminal("backup --with-keys "+file, 1, "BAD_PASSPHRASE", right, typed("another one\r"))
	d.atTerminal("backup --with-keys "+file, 0, "encrypted", right, right)
	d.home = t.TempDir()
	d.refuses("restore "+file, "--without-keys")
	d.atTerminal("restore "+file, 0, "Restored", right)
	d.succeeds("scan --as alice", "")
}
