// Package userfile is how the program treats files that are the user's own, such as settings and rendered documents.
// Their links are followed, and a replacement keeps their owner and mode.
package userfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinks is how many links to missing files one name may lead through.
const maxLinks = 40

// RealPath is the absolute path that a name leads to, also if the file or its folders are missing.
func RealPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	for missing, links := "", 0; links <= maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return filepath.Join(resolved, missing), err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(folder, target)
		}
		path = filepath.Clean(target)
		links++
	}
	return "", errors.New("too many links")
}

// Fill writes, syncs and closes a file that is to take the place of old, which is nil if there is none.
func Fill(replacement *os.File, old fs.FileInfo, content string) error {
	var errMode error
	if old != nil {
		keepOwner(replacement, old)
		errMode = replacement.Chmod(old.Mode().Perm())
	}
	_, err := replacement.WriteString(content)
	return errors.Join(errMode, err, replacement.Sync(), replacement.Close())
}

// StateDir is the program's part of the user's state folder. It is empty if the user has none.
func StateDir() string {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "saipost")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "state", "saipost")
	}
	return ""
}
