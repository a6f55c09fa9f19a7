//go:build unix

package userfile

import (
	"io/fs"
	"os"
	"syscall"
)

// HasOtherLinks reports whether a file is known to have more than one hard link.
func HasOtherLinks(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}

// Inode is a file's number in its file system, or 0 where that is not known.
func Inode(info fs.FileInfo) uint64 {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0
	}
	return stat.Ino
}

// keepOwner gives a replacement the old file's owner and group, as far as this user may.
func keepOwner(replacement *os.File, old fs.FileInfo) {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if ok && replacement.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = replacement.Chown(-1, int(stat.Gid))
	}
}
