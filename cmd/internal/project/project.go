// Package project finds the project that a folder belongs to: a repository
// with all its worktrees, or else a plain folder. It reads git's files, and
// needs no git program.
package project

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// maxPointer bounds the files in which git keeps one path.
const maxPointer = 8 << 10

// Project is where a command stands. Both paths are absolute, with links followed.
type Project struct {
	// Root is the top of the work tree, or the plain folder.
	Root string
	// Key is the same for every worktree of a repository, and differs between projects.
	Key string
}

// Find returns the project that dir is in. An empty dir means the working folder.
//
// A repository at the top of the user's home folder holds their settings, so
// the folders below it are not part of it.
func Find(dir string) (Project, error) {
	dir, err := Resolve(dir)
	if err != nil {
		return Project{}, refusal.FileUnreadable.New("cannot find the project's folder: %v", err)
	}
	home, _ := os.UserHomeDir() // without one, no repository is set aside
	home, _ = filepath.EvalSymlinks(home)
	for top := dir; top == dir || top != home; top = filepath.Dir(top) {
		if shared := repositoryOf(top); shared != "" {
			return Project{Root: top, Key: shared}, nil
		}
		if filepath.Dir(top) == top {
			break
		}
	}
	return Project{Root: dir, Key: dir}, nil
}

// Resolve returns the absolute path of what exists at path, with links followed.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// repositoryOf returns the folder that all worktrees share, if top is the top of one. See gitrepository-layout(5).
func repositoryOf(top string) string {
	own := filepath.Join(top, ".git")
	if _, err := os.Stat(own); err != nil {
		return ""
	}
	own = follow(own, "gitdir: ", own)
	shared := follow(filepath.Join(own, "commondir"), "", own)
	if resolved, err := filepath.EvalSymlinks(shared); err == nil {
		return resolved
	}
	return shared // the main checkout is gone, and its worktrees still belong together
}

// follow returns the path that a file holds after a prefix, or else otherwise.
func follow(pointer, prefix, otherwise string) string {
	info, err := os.Stat(pointer)
	if err != nil || !info.Mode().IsRegular() {
		return otherwise
	}
	text, err := disk.ReadFile(disk.OS{}, pointer, maxPointer)
	path, found := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	switch {
	case err != nil || !found || path == "":
		return otherwise
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(pointer), path)
}

func (p Project) isRepository() bool { return p.Key != p.Root }

// Folder is the project's main checkout, its bare repository or its plain folder, for showing to people.
func (b Binding) Folder() string { return folderOf(b.Key) }

func folderOf(key string) string {
	if name := filepath.Base(key); name == ".git" || name == ".bare" {
		return filepath.Dir(key)
	}
	return key
}
