package move

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store/pg"
)

// in moves the office in a home into a database, or finishes such a move.
func (m *mover) in(ctx context.Context) (err error) {
	switch here := !m.home.InDatabase(); {
	case here && m.was.State == postgres.Holding:
		return occupied(m.db)
	case m.unfinishedElsewhere():
		return m.notHolding()
	case here:
		err = m.load(ctx)
	case m.was.State != postgres.Holding && !m.began(postgres.Loading):
		return m.notHolding()
	}
	if err == nil && m.was.State == postgres.Loading {
		err = m.become(ctx, postgres.Holding, m.was.Folder)
	}
	if err == nil {
		m.Aside, err = setAside(m.home, m.was)
	}
	return err
}

func occupied(db *postgres.DB) error {
	return refusal.DatabaseOccupied.New("the database %s holds this office already, and this folder has another copy in files", refusal.Quote(db.Name()))
}

func (m *mover) notHolding() error {
	const afresh = " If that home is lost, see \"Moving an office\" in docs/postgres.md."
	switch {
	case m.was.State == postgres.Loading:
		return refusal.MoveUnfinished.New("the office is part of the way into the database").WithHint("Run `saipost migrate` again, in the home where it began." + afresh)
	case m.was.State == postgres.Left && m.was.Folder != "":
		return refusal.MoveUnfinished.New("the office is part of the way out of the database").WithHint("Run `saipost migrate --back` again, in the home where it began." + afresh)
	case m.was.State == postgres.Left:
		return refusal.MoveUnfinished.New("the office has left the database").WithHint("It is in the home where `saipost migrate --back` ran.")
	default:
		return pgoffice.NoOffice(m.db)
	}
}

// load ends with the home's FORMAT. Until then the office in files is whole and in use, and the next load starts afresh.
func (m *mover) load(ctx context.Context) (err error) {
	edit := m.home.ReadConfig(m.home.GoodConfig())
	if edit.Mistake != nil {
		return edit.Mistake
	}
	config := edit.Text
	from, err := local.OpenParts(m.home, m.home.Dir(), m.log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	census, err := m.count(ctx, from)
	if err != nil {
		return err
	}
	folder := m.was.Folder
	if !m.began(postgres.Loading) {
		if folder, err = newFolder(m.home, home.AsidePrefix); err != nil {
			return err
		}
	}
	if err := m.become(ctx, postgres.Loading, folder); err != nil {
		return err
	}
	if err := m.fill(ctx, from, census, config); err != nil {
		return err
	}
	if err := m.home.NotePublished(config); err != nil {
		return err
	}
	if err := m.confirm(ctx); err != nil {
		return err
	}
	return m.home.PublishDatabase()
}

func (m *mover) fill(ctx context.Context, from office.Config, census census, config []byte) (err error) {
	scratch := m.path(m.was.Folder, "scratch") // for the copy's indexes, as derived/ has the original's
	if err := errors.Join(os.RemoveAll(scratch), pg.Clear(ctx, m.db), pgledger.Clear(ctx, m.db), m.db.SetConfig(ctx, config)); err != nil {
		return err
	}
	to, err := pgoffice.OpenParts(ctx, m.db, m.home, scratch, m.log, pgledger.Local)
	if err != nil {
		return err
	}
	return errors.Join(m.copy(ctx, from, to, census), to.Close(), os.RemoveAll(scratch))
}

// setAside moves the files of an office that a database now holds out of the way, and returns where to, if there were any.
func setAside(h home.Home, t postgres.Tenancy) (dir string, err error) {
	if !exists(filepath.Join(h.Dir(), files[0])) {
		return "", nil
	}
	m := mover{home: h, was: t}
	folder := t.Folder
	if !m.began(postgres.Holding) || exists(m.path(folder, files[0])) {
		if folder, err = newFolder(h, home.AsidePrefix); err != nil {
			return "", err
		}
	}
	backwards := slices.Clone(files)
	slices.Reverse(backwards)
	return m.path(folder), rename(h.FS(), h.Dir(), m.path(folder), backwards...)
}
