//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestRawMailIsExactAndEvidenceIsInertOnATerminal(t *testing.T) {
	t.Parallel()
	const payload = "a log \x1b[2J"
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	run(t, home, "send", "--as", "alice", "--to", "bob", payload)
	id := string(regexp.MustCompile(`[0-9a-f]{12}`).Find(run(t, home, "scan", "--as", "bob")))
	piped, err := command(home, "open", "--as", "bob", id, "--raw").Output()
	testrig.Must(t, err)
	testrig.Equal(t, "in a pipe", string(piped), payload)
	shown := func(args ...string) string {
		cmd := command(home, args...)
		return onScreen(t, cmd, &cmd.Stdout, 80)
	}
	testrig.Equal(t, "on a terminal", shown("open", "--as", "bob", id, "--raw"), payload)

	file := filepath.Join(t.TempDir(), "test.log")
	testrig.Must(t, os.WriteFile(file, []byte(payload), 0o600))
	run(t, home, "ledger", "claim", "--as", "alice", "The test fails", "--evidence", file)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(payload)))
	testrig.Equal(t, "evidence in a pipe", string(run(t, home, "ledger", "show", "--raw", digest)), payload)
	testrig.Equal(t, "evidence on a terminal", strings.Contains(shown("ledger", "show", "--raw", digest), `a log \x1b[2J`), true)
}
