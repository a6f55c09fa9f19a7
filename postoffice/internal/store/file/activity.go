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

// activity keeps each note in a file, as a time and then any text. They are unsynced and outside the journal,
// so that scanning grows nothing.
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
	note, _ := a.read(what)
	return note.At
}

func (a *activity) PutNotes(_ context.Context, notes ...store.Noted) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := disk.EnsureDir(a.fs, a.dir)
	for i := 0; i < len(notes) && err == nil; i++ {
		content := []byte(when.Stamp(notes[i].At) + notes[i].Text)
		err = disk.Use(a.fs, filepath.Join(a.dir, string(notes[i].What)), os.O_WRONLY|os.O_CREATE, func(f disk.File) error {
			if _, err := f.WriteAt(content, 0); err != nil {
				return err
			}
			return f.Truncate(int64(len(content)))
		})
	}
	return err
}

func (a *activity) Notes(_ context.Context, activities ...store.Activity) map[store.Activity]store.Noted {
	notes := map[store.Activity]store.Noted{}
	for _, what := range activities {
		if note, found := a.read(what); found {
			notes[what] = note
		}
	}
	return notes
}

// read takes a file that is missing or corrupt for none.
func (a *activity) read(what store.Activity) (note store.Noted, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	stampSize := len(when.Stamp(time.Time{}))
	content, _ := disk.ReadFile(a.fs, filepath.Join(a.dir, string(what)), int64(stampSize+store.MaxNoteText))
	at, err := time.Parse(time.RFC3339, string(content[:min(len(content), stampSize)]))
	if err != nil {
		return note, false
	}
	return store.Noted{What: what, At: at, Text: string(content[stampSize:])}, true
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
