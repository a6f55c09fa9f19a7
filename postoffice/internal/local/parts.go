package local

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/file"
	"github.com/saipost/saipost/promotion/ledger"
)

// Parts are the two things that an office keeps, wherever they are kept.
type Parts struct {
	Store  store.Store
	Ledger *ledger.Ledger
}

// CreateParts makes empty files in dir, unless there are some.
func CreateParts(h home.Home, dir string, log *slog.Logger) error {
	return errors.Join(file.Create(h.FS(), dir), ledger.In(h.FS(), dir, log).Create())
}

// OpenParts opens the files in dir, which is the home or a folder in it. The caller has the home's lock.
func OpenParts(h home.Home, dir string, log *slog.Logger) (Parts, error) {
	l := ledger.In(h.FS(), dir, log)
	s, err := file.Open(h.FS(), dir, log, file.Spares{Founded: dir == h.Dir() && h.Check() == nil, Key: h.Keys().Office, Statements: l.SpareStatements, Clock: time.Now})
	if err != nil {
		return Parts{}, err
	}
	l.Statements = func() []roster.Statement {
		statements, _ := s.Statements(context.Background(), 0) // spares: as many as can be read will do
		return statements
	}
	err = l.Mirror()
	if err != nil && !disk.Full(err) { // mail does not suffer the ledger's faults, and status reports them
		log.Warn("could not mirror the ledger", "error", err)
	}
	return Parts{s, l}, nil
}

// Config describes the office that these parts make with a home's key and settings.
func (p Parts) Config(h home.Home, log *slog.Logger) office.Config {
	damaged := repair.Folder{FS: h.FS(), Dir: filepath.Join(h.Dir(), "damaged"), Clock: time.Now}
	return office.Config{
		Store: p.Store, Ledger: p.Ledger, Damaged: damaged, OldCopies: h.OldCopies, Key: h.Keys().Office,
		Policy: h.Policy, Space: h.Space, LogRecall: h.LogRecall, Clock: time.Now, Log: log,
	}
}

// Close closes both.
func (p Parts) Close() error { return errors.Join(p.Ledger.Close(), p.Store.Close()) }
