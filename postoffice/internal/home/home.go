// Package home is an office's folder: where it is, what format it has, who holds it.
package home

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Format is the text of the FORMAT file.
const Format = "saipost-office 1"

// databaseFormat is that of a home whose office lives in PostgreSQL.
const databaseFormat = "saipost-postgres 1"

// RestorePrefix starts the name of the folder that a restore unpacks into.
const RestorePrefix = ".saipost-restore-"

// patience is how long a command queues for an office before it answers "try again".
const patience = 30 * time.Second

// Home is the absolute path of an office, which need not exist.
type Home struct {
	dir string
	fs  disk.FS
}

// On returns the home at dir, an absolute path, on fsys. Locks, the socket and derived/ do not go through fsys.
func On(fsys disk.FS, dir string) Home { return Home{dir, fsys} }

// FS is the file system that the home is on.
func (h Home) FS() disk.FS { return h.fs }

// At returns the home at dir. An empty dir means the user's data folder.
func At(dir string) (Home, error) {
	data := os.Getenv("XDG_DATA_HOME")
	switch {
	case dir != "":
	case filepath.IsAbs(data):
		dir = filepath.Join(data, "saipost")
	case runtime.GOOS == "darwin":
		dir = "~/Library/Application Support/saipost"
	default:
		dir = "~/.local/share/saipost"
	}
	if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok { // no shell expands --home=~/x
		user, err := os.UserHomeDir()
		if err != nil {
			return Home{}, refusal.NoOffice.New("there is no home folder to find the office in: %v", err)
		}
		dir = filepath.Join(user, rest)
	}
	dir, err := filepath.Abs(dir)
	return On(disk.OS{}, dir), err
}

// Dir is the folder's path.
func (h Home) Dir() string { return h.dir }

func (h Home) path(name string) string { return filepath.Join(h.dir, name) }

// Space measures the file system that the home is on.
func (h Home) Space() (disk.Space, error) { return disk.SpaceAt(h.dir) }

// Keys is where private keys live.
func (h Home) Keys() keys.Dir { return keys.In(h.FS(), h.path("keys")) }

func (h Home) format() (string, error) {
	text, err := disk.ReadFile(h.FS(), h.path("FORMAT"), 256)
	return strings.TrimSpace(string(text)), err
}

// InDatabase reports whether the office lives in PostgreSQL, so that only a daemon can reach it.
func (h Home) InDatabase() bool {
	format, _ := h.format() // Check says what is wrong
	return format == databaseFormat
}

// PublishDatabase writes the FORMAT after which no process opens the home's own mail and ledger.
func (h Home) PublishDatabase() error {
	return disk.Replace(h.FS(), h.path("FORMAT"), strings.NewReader(databaseFormat+"\n"))
}

// Check refuses a folder that is not the home of an office, in a format of ours. It writes nothing.
func (h Home) Check() error {
	switch format, err := h.format(); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return refusal.NoOffice.New("there is no office in %s", h.dir)
	case err != nil:
		return err
	case !strings.HasPrefix(format, "saipost-office ") && !strings.HasPrefix(format, "saipost-postgres "):
		return refusal.UnknownFormat.New("%s has the format %s, which is no office's", h.dir, refusal.Quote(format)).
			WithHint("If it was an office and only its file FORMAT is damaged, delete that file and run `saipost init`.")
	case format != Format && format != databaseFormat:
		return refusal.UnknownFormat.New("%s has the format %s, and this saipost reads %q", h.dir, refusal.Quote(format), Format)
	}
	return nil
}

// Publish writes FORMAT, which makes the folder an office.
func (h Home) Publish() error {
	return disk.Replace(h.FS(), h.path("FORMAT"), strings.NewReader(Format+"\n"))
}

// Lock takes the store's lock, or refuses at once as OFFICE_BUSY. The lock ends with the process.
func (h Home) Lock() (unlock func() error, err error) {
	return h.tryLock("office.lock", refusal.OfficeBusy.New("another process has held the office in %s for %v", h.dir, patience))
}

// AwaitLock is Lock that queues.
func (h Home) AwaitLock(ctx context.Context) (unlock func() error, err error) {
	err = Patiently(ctx, func() (err error) {
		unlock, err = h.Lock()
		return err
	})
	return unlock, err
}

func (h Home) tryLock(name string, taken error) (unlock func() error, err error) {
	lock := flock.New(h.path(name))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = taken
	}
	return lock.Unlock, err
}

// Patiently calls try until it ends in anything but OFFICE_BUSY, or patience runs out.
func Patiently(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 32*time.Millisecond) {
		err := try()
		if !errors.Is(err, refusal.OfficeBusy) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// AsidePrefix starts the name of a folder that a move leaves for the operator to remove.
const AsidePrefix = "before-migrate-"

// OldCopies returns the folders that moves have left in the home.
func (h Home) OldCopies() (dirs []string) {
	entries, _ := os.ReadDir(h.Dir()) // the office has been opened there
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), AsidePrefix) {
			dirs = append(dirs, filepath.Join(h.Dir(), entry.Name()))
		}
	}
	return dirs
}
