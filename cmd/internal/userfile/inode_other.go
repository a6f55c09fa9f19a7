//go:build !unix

package userfile

import (
	"io/fs"
	"os"
)

// HasOtherLinks reports whether a file is known to have more than one hard link.
func HasOtherLinks(fs.FileInfo) bool { return false }

func keepOwner(*os.File, fs.FileInfo) {}
