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
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/file"
	"github.com/saipost/saipost/promotion/ledger"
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
	config, err := OpenParts(h, h.Dir(), log)
	if err != nil {
		return nil, nil, err
	}
	config.DaemonPID = daemonPID
	o = office.New(config)
	if err := o.ResumeErasures(context.Background()); err != nil { // mail does not suffer the ledger's faults
		log.Warn("could not finish an interrupted erasure", "error", err)
	}
	return o, config.Close, nil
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

// CreateParts makes empty files in dir, unless there are some.
func CreateParts(h home.Home, dir string, log *slog.Logger) error {
	return errors.Join(file.Create(h.FS(), dir), ledger.In(h.FS(), dir, log).Create())
}

// OpenParts opens the files in dir, which is the home or a folder in it. The caller has the home's lock.
func OpenParts(h home.Home, dir string, log *slog.Logger) (office.Config, error) {
	l := ledger.In(h.FS(), dir, log)
	s, err := file.Open(h.FS(), dir, log, file.Spares{Founded: dir == h.Dir() && h.Check() == nil, Key: h.Keys().Office, Statements: l.SpareStatements, Clock: time.Now})
	if err != nil {
		return office.Config{}, err
	}
	l.Statements = func() []roster.Statement {
		statements, _ := s.Statements(context.Background(), 0) // spares: as many as can be read will do
		return statements
	}
	err = l.Mirror()
	if err != nil && !disk.Full(err) { // mail does not suffer the ledger's faults, and status reports them
		log.Warn("could not mirror the ledger", "error", err)
	}
	return Configure(h, log, s, l), nil
}

// Configure describes the office that a store and a ledger make with a home's key and settings.
func Configure(h home.Home, log *slog.Logger, s store.Store, l *ledger.Ledger) office.Config {
	damaged := repair.Folder{FS: h.FS(), Dir: filepath.Join(h.Dir(), "damaged"), Clock: time.Now}
	return office.Config{
		Store: s, Ledger: l, Damaged: damaged, OldCopies: h.OldCopies, Key: h.Keys().Office,
		Policy: h.Policy, Space: h.Space, LogRecall: h.LogRecall, IsPolling: h.IsPolling, Clock: time.Now, Log: log,
	}
}
