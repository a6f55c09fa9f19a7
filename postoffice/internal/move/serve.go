package move

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Connect returns a daemon's database, once the home has no office in files. One that
// has seats, but no mail and no ledger yet, is moved in. The caller has the home's locks.
func Connect(ctx context.Context, h home.Home, dsn string, log *slog.Logger) (*postgres.DB, error) {
	var err error
	switch {
	case h.InDatabase():
	case h.Check() == nil:
		err = moveInIfNew(ctx, h, dsn, log)
	default:
		err = checkBare(h)
	}
	if err != nil {
		return nil, err
	}
	db, err := postgres.Open(ctx, dsn, postgres.Serving)
	if err != nil {
		return nil, err
	}
	if err := finishAside(ctx, h, db, log); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// checkBare refuses a home without a FORMAT that has mail all the same.
func checkBare(h home.Home) error {
	if mail := filepath.Join(h.Dir(), files[0]); exists(mail) {
		return refusal.NoOffice.New("%s is there, but no FORMAT", mail).WithHint("If it is an office's, `saipost init` writes FORMAT again. Nothing was changed.")
	}
	return nil
}

func finishAside(ctx context.Context, h home.Home, db *postgres.DB, log *slog.Logger) error {
	id, t, err := pgoffice.Tenancy(ctx, db, h)
	if err != nil || t.Office != id {
		return err
	}
	dir, err := setAside(h, t)
	if dir != "" && err == nil {
		log.Warn("set aside the files of an office that the database now holds; no sweep erases bodies there", "folder", dir)
	}
	return err
}

func moveInIfNew(ctx context.Context, h home.Home, dsn string, log *slog.Logger) error {
	statements, used, err := useOf(ctx, h, log)
	if err != nil {
		return err
	}
	switch err := checkUnoccupied(ctx, h, dsn); {
	case errors.Is(err, refusal.DatabaseOccupied) && !used && statements == 1: // all that `saipost init` makes of a key
		return h.PublishDatabase()
	case err != nil:
		return err
	case used:
		return refusal.MigrateFirst.New("the office in %s has mail or ledger entries in its files", h.Dir())
	}
	done, err := run(ctx, h, dsn, log, func(m *mover, ctx context.Context) error {
		if m.was.State == postgres.Left { // which nobody has asked to replace
			return m.notHolding()
		}
		return m.in(ctx)
	})
	if err == nil {
		log.Info("moved the new office into the database", "seats", done.Copied.Seats, "old_files", done.Aside)
	}
	return err
}

// checkUnoccupied asks as a daemon would, as a move is not let in beside other daemons and so could not say what is wrong.
func checkUnoccupied(ctx context.Context, h home.Home, dsn string) error {
	db, err := postgres.Open(ctx, dsn, postgres.Serving)
	if errors.Is(err, refusal.DatabaseUnavailable) { // as it is after a move that was cut short
		return nil
	} else if err != nil {
		return err
	}
	defer db.Close()
	_, t, err := pgoffice.Tenancy(ctx, db, h)
	if err != nil || t.State == postgres.Empty {
		return err
	}
	return occupied(db)
}

// useOf counts the statements of an office in files, and reports whether it has any mail or ledger.
func useOf(ctx context.Context, h home.Home, log *slog.Logger) (statements int, used bool, err error) {
	parts, err := local.OpenParts(h, h.Dir(), log)
	if err != nil {
		return 0, false, err
	}
	all, errSeats := parts.Store.Statements(ctx, 0)
	mail, errMail := parts.Store.Inbox(ctx, store.Span{Inbox: store.Everyone, State: postoffice.AnyState, Limit: 1})
	head, errLedger := parts.Ledger.Head(0)
	return len(all), mail.Last.Ordinal > 0 || head.Checkpoint.Size() > 0, errors.Join(errSeats, errMail, errLedger, parts.Close())
}
