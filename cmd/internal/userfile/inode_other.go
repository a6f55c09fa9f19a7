//go:build !unix

package userfile

import (
	"io/fs"
	"os"
)

// HasOtherLinks reports whether a file is known to have more than one hard link.
func HasOtherLinks(fs.FileInfo) bool { return false }

// Inode is a file's number in its file system, or 0 where that is not known.
func Inode(fs.FileInfo) uint64 { return 0 }

func keepOwner(*os.File, fs.FileInfo) {}
