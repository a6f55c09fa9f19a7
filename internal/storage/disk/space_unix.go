//go:build linux || darwin

package disk

import "golang.org/x/sys/unix"

// SpaceAt measures the file system that holds dir.
func SpaceAt(dir string) (Space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return Space{}, err
	}
	block := uint64(stat.Bsize) // its type differs between systems
	return Space{Size: int64(stat.Blocks * block), Free: int64(stat.Bavail * block)}, nil
}
