//go:build unix

package setup

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a replacement the old file's owner and group, as far as this user may.
func keepOwner(replacement *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && replacement.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = replacement.Chown(-1, int(stat.Gid))
	}
}
