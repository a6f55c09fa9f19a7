package file

import (
	"context"
	"os"
	"path/filepath"
	"strings"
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

// sweepsPath names the empty file whose presence says that the office in dir was founded to sweep by itself.
func sweepsPath(dir string) string { return filepath.Join(dir, "mail", "sweeps") }

func (a *activity) sweepsPath() string { return sweepsPath(filepath.Dir(a.dir)) }

func (a *activity) StartSweeping(context.Context) error {
	return disk.Replace(a.fs, a.sweepsPath(), strings.NewReader(""))
}

func (a *activity) SweepsItself(context.Context) (bool, error) {
	_, err := a.fs.Size(a.sweepsPath())
	return err == nil, disk.IgnoreMissing(err)
}
