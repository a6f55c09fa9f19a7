package move

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
)

const stagingPrefix = ".saipost-migrate-"

// back moves the office in a database into a home that has its key, or finishes such a move.
func (m *mover) back(ctx context.Context) (err error) {
	formatted := m.home.Check() == nil
	switch here := formatted && !m.home.InDatabase(); {
	case here && m.began(postgres.Left):
		return m.settle(ctx) // whoever wrote FORMAT may not have synced it
	case here:
		return refusal.OfficeInFiles.New("%s has an office in files already", m.home.Dir())
	case m.was.State != postgres.Holding && !m.began(postgres.Left):
		return m.notHolding()
	case !formatted:
		if err = checkBare(m.home); err == nil {
			err = m.home.PublishDatabase()
		}
	}
	if err == nil {
		m.Aside, err = setAside(m.home, m.was)
	}
	staging := m.was.Folder
	if err == nil && m.was.State == postgres.Holding {
		if staging, err = newFolder(m.home, stagingPrefix); err == nil {
			err = m.become(ctx, postgres.Left, staging)
		}
	}
	if err != nil {
		return err
	}
	if err := m.unload(ctx); err != nil {
		if m.become(context.WithoutCancel(ctx), postgres.Holding, "") != nil {
			return refusal.From(err).WithHint("The office is whole, but no daemon can serve it until `saipost migrate --back` has run again here.")
		}
		return errors.Join(err, os.RemoveAll(m.path(staging)))
	}
	if err := m.confirm(ctx); err != nil {
		return err
	}
	return m.settle(ctx)
}

// settle makes the files the office, and then lets the database be loaded again.
func (m *mover) settle(ctx context.Context) error {
	staging := m.path(m.was.Folder)
	// A FORMAT that fails may have been written all the same, so the database must stay Left.
	if err := m.home.Publish(); err != nil {
		return err
	}
	if err := m.become(ctx, postgres.Left, ""); err != nil {
		return err
	}
	return os.RemoveAll(staging)
}

// unload builds and checks the files, and then puts them in the home.
func (m *mover) unload(ctx context.Context) error {
	built := m.path(m.was.Folder, "office")
	config, err := m.db.Config(ctx)
	if err := cmp.Or(err, os.RemoveAll(built), disk.EnsureDir(m.home.FS(), built), local.CreateParts(m.home, built, m.log)); err != nil {
		return err
	}
	from, err := pgoffice.OpenParts(ctx, m.db, m.home, m.home.Dir(), m.log, pgledger.Local)
	if err != nil {
		return err
	}
	if err := errors.Join(m.build(ctx, from, built), from.Close()); err != nil {
		return err
	}
	if err := cmp.Or(m.takeConfig(config), os.RemoveAll(m.path("derived"))); err != nil {
		return err
	}
	return rename(m.home.FS(), built, m.home.Dir(), files...)
}

func (m *mover) build(ctx context.Context, from office.Config, dir string) error {
	census, err := m.count(ctx, from)
	if err != nil {
		return err
	}
	to, err := local.OpenParts(m.home, dir, m.log)
	if err != nil {
		return err
	}
	return errors.Join(m.copy(ctx, from, to, census), to.Close())
}

// takeConfig gives the home the settings that were in force, and keeps any others that it had.
func (m *mover) takeConfig(config []byte) error {
	edit := m.home.ReadConfig(nil)
	own := edit.Text
	if edit.Mistake != nil && len(own) == 0 { // it could not be read, and so cannot be kept
		return edit.Mistake
	}
	if len(own) > 0 && !bytes.Equal(own, config) {
		folder, err := newFolder(m.home, home.AsidePrefix)
		if err != nil {
			return err
		}
		if err := disk.Replace(m.home.FS(), m.path(folder, home.ConfigName), bytes.NewReader(own)); err != nil {
			return err
		}
		m.log.Warn("the database's config.toml replaces this home's, which was different", "kept_in", m.path(folder))
	}
	return m.home.SetConfig(config)
}
