// Package move takes an office from its files into PostgreSQL, and back.
//
// An office is writable in files while its home's FORMAT says so, and in a database while that is Holding.
// Each move ends the one before it starts the other, so there are never two. In between, the home that
// has the folder which the database names can finish the move, and no other can.
package move

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
)

// files are the folders of an office that lives in its home. Whenever any of them is in the home, so is the first.
var files = []string{"mail", "ledger", "quarantine", "activity", "derived"}

type mover struct {
	home home.Home
	db   *postgres.DB
	log  *slog.Logger
	was  postgres.Tenancy
	postoffice.Moved
}

// Run takes the home's locks, and moves its office into the database or, with back, out of it.
func Run(ctx context.Context, h home.Home, dsn string, back bool, log *slog.Logger) (moved postoffice.Moved, err error) {
	move, unformatted := (*mover).in, h.Check()
	if back { // it needs only the key
		move, unformatted = (*mover).back, nil
	}
	if err := cmp.Or(unformatted, pgoffice.CheckHome(h)); err != nil {
		return moved, err
	}
	release, err := h.ClaimDaemon()
	if errors.Is(err, refusal.DaemonRunning) {
		return moved, refusal.From(err).WithHint("Stop every daemon of the office, and run the command again.")
	} else if err != nil {
		return moved, err
	}
	defer func() { err = errors.Join(err, release()) }()
	unlock, err := h.AwaitLock(ctx)
	if err != nil {
		return moved, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	return run(ctx, h, dsn, log, move)
}

// run has the database to itself. The caller has the home's locks.
func run(
	ctx context.Context, h home.Home, dsn string, log *slog.Logger, move func(*mover, context.Context) error,
) (_ postoffice.Moved, err error) {
	m := &mover{home: h, log: log, Moved: postoffice.Moved{Home: h.Dir()}}
	if m.db, err = postgres.Open(ctx, dsn, postgres.Moving); err != nil {
		return m.Moved, err
	}
	defer m.db.Close()
	m.Database = m.db.Name()
	m.Office, m.was, err = pgoffice.Tenancy(ctx, m.db, h)
	if err == nil {
		err = move(m, ctx)
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	return m.Moved, err
}

func (m *mover) path(names ...string) string {
	return filepath.Join(m.home.Dir(), filepath.Join(names...))
}

func (m *mover) become(ctx context.Context, state postgres.State, folder string) error {
	next := postgres.Tenancy{State: state, Office: m.Office, Folder: folder}
	if err := m.db.Transfer(ctx, m.was, next); err != nil {
		return err
	}
	m.was = next
	return nil
}

// confirm comes before a FORMAT is written. Had the move lost its lock, daemons or another move could have come in.
func (m *mover) confirm(ctx context.Context) error { return m.become(ctx, m.was.State, m.was.Folder) }

// unfinishedElsewhere reports whether another home's move has stopped half-way. The database may then have the only copy.
func (m *mover) unfinishedElsewhere() bool {
	return (m.was.State == postgres.Loading || m.was.State == postgres.Left && m.was.Folder != "") && !m.began(m.was.State)
}

// began reports whether the database is in this state because of a move from this home.
func (m *mover) began(state postgres.State) bool {
	name := m.was.Folder
	return m.was.State == state && filepath.IsLocal(name) && filepath.Base(name) == name && name != "." && exists(m.path(name))
}

// newFolder makes one in the home, under a name that no other home has.
func newFolder(h home.Home, prefix string) (name string, err error) {
	name = prefix + time.Now().UTC().Format("2006-01-02-") + strings.ToLower(rand.Text()[:10])
	return name, disk.EnsureDir(h.FS(), filepath.Join(h.Dir(), name))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// rename moves whichever of the names there are from one folder to another, each durably before the next.
func rename(fsys disk.FS, from, to string, names ...string) error {
	for _, name := range names {
		if !exists(filepath.Join(from, name)) {
			continue
		}
		if err := fsys.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
		if err := errors.Join(fsys.SyncDir(to), fsys.SyncDir(from)); err != nil {
			return err
		}
	}
	return nil
}
