package project

import (
	"os"
	"path/filepath"
	"testing"
)

// lay writes files under a new folder, which it returns. A name that ends in a slash is a folder.
func lay(t *testing.T, files map[string]string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		folder, file := filepath.Split(name)
		if err := os.MkdirAll(filepath.Join(top, folder), 0o700); err != nil {
			t.Fatal(err)
		}
		if file == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(top, name), []byte(os.Expand(text, func(string) string { return top })), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", filepath.Join(top, "home"))
	return top
}

func TestAProjectIsARepositoryWithItsWorktreesOrAPlainFolder(t *testing.T) {
	top := lay(t, map[string]string{
		"shop/.git/worktrees/fix/commondir": "../..\n",
		"shop/.git/worktrees/new/commondir": "../..\r\n",
		"shop/.git/modules/lib/":            "",
		"shop/src/deep/":                    "",
		"shop/lib/.git":                     "gitdir: ../.git/modules/lib\n",
		"shop/trees/new/.git":               "gitdir: ../../.git/worktrees/new\r\n",
		"fix/.git":                          "gitdir: $TOP/shop/.git/worktrees/fix\n",
		"fix/src/":                          "",
		"home/.git/":                        "",
		"home/notes/":                       "",
	})
	if err := os.Symlink(filepath.Join(top, "shop", "src"), filepath.Join(top, "link")); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]Project{
		"shop":           {"shop", "shop/.git"},
		"shop/src/deep":  {"shop", "shop/.git"},
		"link":           {"shop", "shop/.git"},
		"fix/src":        {"fix", "shop/.git"},
		"shop/trees/new": {"shop/trees/new", "shop/.git"},
		"shop/lib":       {"shop/lib", "shop/.git/modules/lib"},
		"home":           {"home", "home/.git"},
		"home/notes":     {"home/notes", "home/notes"},
	} {
		want = Project{filepath.Join(top, want.Root), filepath.Join(top, want.Key)}
		got, err := Find(filepath.Join(top, dir))
		if err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", dir, got, err, want)
		}
	}
}
