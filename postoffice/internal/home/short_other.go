//go:build !linux

package home

import (
	"os"
	"path/filepath"
)

// withShortName names dir through a link in a private temporary folder.
func withShortName(dir string, use func(string) error) error {
	scratch, err := os.MkdirTemp("", "sp")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	link := filepath.Join(scratch, "o")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(link)
}
