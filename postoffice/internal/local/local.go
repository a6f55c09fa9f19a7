// Package local makes and opens the office in a home, for a daemon or for one passing command.
package local

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store/file"
)

// Open takes the home's lock and opens its office, or refuses at once as OFFICE_BUSY.
// The caller has checked the home.
func Open(h home.Home, log *slog.Logger, daemonPID int) (o *office.Office, release func() error, err error) {
	unlock, err := h.Lock()
	if err != nil {
		return nil, nil, err
	}
	o, closeStore, err := openLocked(h, log, daemonPID)
	if err != nil {
		return nil, nil, errors.Join(err, unlock())
	}
	return o, func() error { return errors.Join(closeStore(), unlock()) }, nil
}

func openLocked(h home.Home, log *slog.Logger, daemonPID int) (o *office.Office, closeStore func() error, err error) {
	if h.InDatabase() { // asked under the lock, which a move holds
		return nil, nil, refusal.OfficeUnreachable.New("the office of %s lives in PostgreSQL, and no daemon answers for it here", h.Dir()).
			WithHint("Start `saipost serve --database DSN` in this home, or name another daemon with --office, and try again.")
	}
	parts, err := OpenParts(h, h.Dir(), log)
	if err != nil {
		return nil, nil, err
	}
	config := parts.Config(h, log)
	config.DaemonPID = daemonPID
	o = office.New(config)
	if err := o.ResumeErasures(context.Background()); err != nil { // mail does not suffer the ledger's faults
		log.Warn("could not finish an interrupted erasure", "error", err)
	}
	return o, parts.Close, nil
}

// Init makes the office, unless there is one. It finishes an interrupted Init, and replaces no key.
func Init(ctx context.Context, h home.Home, log *slog.Logger) (created bool, err error) {
	err = home.Patiently(ctx, func() (err error) {
		if err := h.Check(); !errors.Is(err, refusal.NoOffice) {
			return err
		}
		if err := checkVacant(h); err != nil {
			return err
		}
		unlock, err := h.Lock()
		if err != nil {
			return err
		}
		if err = h.Check(); errors.Is(err, refusal.NoOffice) {
			created, err = true, found(ctx, h, log)
		}
		return errors.Join(err, unlock())
	})
	if err == nil && !created { // whoever wrote FORMAT may have been killed before it synced
		err = disk.SyncPath(h.FS(), filepath.Join(h.Dir(), "FORMAT"))
	}
	return created, err
}

// checkVacant keeps Init off half a restore, and another program's mail folder. Ours is made after the office key.
func checkVacant(h home.Home) error {
	entries, _ := os.ReadDir(h.Dir()) // if that fails, so does what follows
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), home.RestorePrefix) { // finishing it could pair restored mail with an empty ledger
			return refusal.NoOffice.New("%s holds %s, of a restore that has not finished", h.Dir(), refusal.Quote(entry.Name())).
				WithHint("If none is running, remove all but keys/ and restore again. Nothing was changed.")
		}
	}
	mail := filepath.Dir(file.JournalPath(h.Dir()))
	if _, err := os.Lstat(mail); err == nil {
		if _, err := h.Keys().Office(); err != nil && refusal.From(err).Code.Temporary() && !errors.Is(err, syscall.ENOTDIR) {
			return err
		} else if err != nil {
			return refusal.NoOffice.New("%s is in the way, and is not part of an office", mail).
				WithHint("Name a new or empty folder with --home. Nothing was changed.")
		}
	}
	if info, err := os.Stat(h.Dir()); err == nil && !info.IsDir() {
		return refusal.NoOffice.New("%s is a file, not a folder", h.Dir()).WithHint("Name a new or empty folder with --home.")
	}
	return disk.EnsureDir(h.FS(), h.Dir())
}

func found(ctx context.Context, h home.Home, log *slog.Logger) error {
	if _, err := h.Keys().EnsureOffice(); err != nil {
		return err
	}
	if err := CreateParts(h, h.Dir(), log); err != nil {
		return err
	}
	o, closeStore, err := openLocked(h, log, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(o.FoundSweeping(ctx), closeStore()); err != nil {
		return err
	}
	return h.Publish()
}

// Version changes whenever the office's mail does. Reading it takes no lock.
type Version struct{ size, modified int64 }

// VersionOf returns the office's present Version.
func VersionOf(h home.Home) Version {
	info, err := os.Stat(file.JournalPath(h.Dir()))
	if err != nil {
		return Version{}
	}
	return Version{info.Size(), info.ModTime().UnixNano()}
}
