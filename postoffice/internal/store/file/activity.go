package file

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// activity keeps a time in a file each, unsynced and outside the journal, so that scanning grows nothing.
type activity struct {
	fs  disk.FS
	dir string

	mu      sync.Mutex
	written map[store.Activity]time.Time
}

func (a *activity) Note(_ context.Context, what store.Activity, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.written == nil {
		a.written = map[store.Activity]time.Time{}
	}
	last, wrote := a.written[what]
	if wrote && last.Equal(now) || disk.EnsureDir(a.fs, a.dir) != nil {
		return
	}
	a.written[what] = now
	_ = disk.Use(a.fs, filepath.Join(a.dir, string(what)), os.O_WRONLY|os.O_CREATE, func(f disk.File) error {
		_, err := f.WriteAt([]byte(when.Stamp(now)), 0)
		return err
	})
}

func (a *activity) LastNoted(_ context.Context, what store.Activity) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	stamp, _ := disk.ReadFile(a.fs, filepath.Join(a.dir, string(what)), int64(len(when.Stamp(time.Time{}))))
	last, _ := time.Parse(time.RFC3339, string(stamp)) // missing or corrupt reads as never
	return last
}
