package project

import (
	"os"
	"path/filepath"
	"strings"
)

// NameOfFile returns a name for a file that can be shown to a team, and says nothing of where this machine keeps
// things. That is its path in its repository, or else under the working folder, or else its own name after its
// folder's. It is empty for what is no plain file.
func NameOfFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	folder, err := Resolve(filepath.Dir(path))
	if err != nil {
		return filepath.Base(path)
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	around, _ := Find(folder)
	root := around.Root
	if !around.isRepository() {
		root, _ = Resolve(".")
	}
	_, holdsHome := within(root, home) // a host names folders under the home after absolute paths
	name, inside := within(root, folder)
	switch {
	case folder == home:
		name = "~"
	case !inside || name != "." && (holdsHome || filepath.Dir(root) == root):
		name = filepath.Base(folder)
	}
	return strings.TrimPrefix(filepath.ToSlash(filepath.Join(name, filepath.Base(path))), "/")
}

func within(root, path string) (name string, inside bool) {
	name, err := filepath.Rel(root, path)
	return name, err == nil && filepath.IsLocal(name)
}
