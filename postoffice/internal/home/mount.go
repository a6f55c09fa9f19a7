package home

import (
	"path/filepath"
	"sync"

	"github.com/saipost/saipost/internal/storage/disk"
)

var mounts sync.Map // folder -> disk.FS

// Mount gives the homes in and under dir, an absolute path, another file system.
// It must write through to the real one, where locks, the socket and derived/ stay.
func Mount(dir string, fsys disk.FS) (unmount func()) {
	mounts.Store(dir, fsys)
	return func() { mounts.Delete(dir) }
}

// FS is the file system that the home is on.
func (h Home) FS() disk.FS {
	for dir := h.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if fsys, mounted := mounts.Load(dir); mounted {
			return fsys.(disk.FS)
		}
	}
	return disk.OS{}
}
