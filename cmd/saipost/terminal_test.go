//go:build linux

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestRawBytesAreExactInAPipeAndInertOnATerminal(t *testing.T) {
	t.Parallel()
	const payload = "a log \x1b[2J"
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	run(t, home, "send", "--as", "alice", "--to", "bob", payload)
	id := string(regexp.MustCompile(`[0-9a-f]{12}`).Find(run(t, home, "scan", "--as", "bob")))
	piped, err := command(home, "open", "--as", "bob", id, "--raw").Output()
	testrig.Must(t, err)
	testrig.Equal(t, "in a pipe", string(piped), payload)
	cmd := command(home, "open", "--as", "bob", id, "--raw")
	shown := onScreen(t, cmd, &cmd.Stdout, 80)
	testrig.Equal(t, "spelled out in "+shown, strings.Contains(shown, `a log \x1b[2J`), true)
}
