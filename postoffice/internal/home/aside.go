package home

import (
	"os"
	"path/filepath"
	"strings"
)

// AsidePrefix starts the name of a folder that a move leaves for the operator to remove.
const AsidePrefix = "before-migrate-"

// OldCopies returns the folders that moves have left in the home.
func (h Home) OldCopies() (dirs []string) {
	entries, _ := os.ReadDir(h.Dir()) // the office has been opened there
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), AsidePrefix) {
			dirs = append(dirs, filepath.Join(h.Dir(), entry.Name()))
		}
	}
	return dirs
}
