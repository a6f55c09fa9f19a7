package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestTheNameOfAFileHoldsNoPathOfTheMachine(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	testrig.Must(t, os.MkdirAll(filepath.Join(home, "src/shop/.git"), 0o700))
	for _, c := range []struct{ from, file, want string }{
		{"src/shop", "src/shop/CLAUDE.md", "CLAUDE.md"},
		{".", "src/shop/api/AGENTS.md", "api/AGENTS.md"},
		{"plain", "plain/a/b/NOTES.md", "a/b/NOTES.md"},
		{"src/shop", "NOTES.md", "~/NOTES.md"},
		{"src/shop", ".claude/CLAUDE.md", ".claude/CLAUDE.md"},
		{".", ".claude/projects/-home-me-src-shop/memory/MEMORY.md", "memory/MEMORY.md"},
	} {
		path := filepath.Join(home, c.file)
		testrig.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testrig.Write(t, path, nil)
		t.Chdir(filepath.Join(home, c.from))
		testrig.Equal(t, c.file, NameOfFile(path), c.want)
	}
}
