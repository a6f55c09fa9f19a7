// Package pgoffice opens an office that lives in PostgreSQL, for one of its daemons.
package pgoffice

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/local"
	"github.com/saipost/saipost/postoffice/internal/office"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store/pg"
)

// OpenParts opens the mail and the ledger in db, and keeps what it derives under dir. Closing them leaves db open.
func OpenParts(
	ctx context.Context, db *postgres.DB, h home.Home, dir string, log *slog.Logger, vectors pgledger.Vectors,
) (office.Config, error) {
	s, err := pg.Open(ctx, db, log)
	if err != nil {
		return office.Config{}, err
	}
	l, err := pgledger.Open(ctx, db, dir, log, vectors)
	if err != nil {
		return office.Config{}, errors.Join(err, s.Close())
	}
	return local.Configure(h, log, s, l), nil
}

// ID returns the id of the office whose key is in the home.
func ID(h home.Home) (envelope.Hash, error) {
	key, err := h.Keys().Office()
	if errors.Is(err, refusal.OfficeKeyMissing) {
		err = refusal.From(err).WithHint("Copy keys/office.key from another daemon of the office. For a new office, run `saipost init` first.")
	}
	if err != nil {
		return envelope.Hash{}, err
	}
	return key.Public().ID(), nil
}

// CheckHome refuses a home that lacks the office's key, or has a FORMAT that is not ours. It need have none.
func CheckHome(h home.Home) error {
	if err := h.Check(); err != nil && !errors.Is(err, refusal.NoOffice) {
		return err
	}
	_, err := ID(h)
	return err
}

// Tenancy returns the id of the home's office, and what db holds. It refuses a database that is another office's.
func Tenancy(ctx context.Context, db *postgres.DB, h home.Home) (id envelope.Hash, t postgres.Tenancy, err error) {
	id, errKey := ID(h)
	t, err = db.Tenancy(ctx)
	if err := cmp.Or(errKey, err); err != nil || t.State == postgres.Empty {
		return id, t, err
	}
	return id, t, checkID(db, t.Office, id)
}

// NoOffice refuses a database that is empty.
func NoOffice(db *postgres.DB) error {
	return refusal.NoOffice.New("the database %s holds no office", refusal.Quote(db.Name())).
		WithHint("Check the DSN's database and search_path. Nothing was changed.")
}

func checkID(db *postgres.DB, tenant, id envelope.Hash) error {
	if tenant != id {
		return refusal.WrongDatabase.New("the database %s is that of the office %s, and the key here is that of %s", refusal.Quote(db.Name()), tenant.Short(), id.Short())
	}
	return nil
}

// Open opens the office in db, or for a home that has only a key founds one in an empty db.
// The caller has the home's lock, and the home has no office in files.
func Open(ctx context.Context, db *postgres.DB, h home.Home, log *slog.Logger, vectors pgledger.Vectors, daemonPID int) (_ *office.Office, release func() error, err error) {
	id, t, err := Tenancy(ctx, db, h)
	// A home that has served before must not find its office quietly replaced by an empty one.
	if err == nil && t.State == postgres.Empty && h.InDatabase() {
		err = NoOffice(db)
	}
	if err != nil {
		return nil, nil, err
	}
	config, err := OpenParts(ctx, db, h, h.Dir(), log, vectors)
	if err != nil {
		return nil, nil, err
	}
	config.Policy, config.Challenges = settingsOf(ctx, db, h, log).policy, pg.Challenges(db)
	config.DaemonPID, config.Database = daemonPID, db.Name()
	o := office.New(config)
	if t.State == postgres.Empty {
		err = found(ctx, db, o, t, id)
	}
	if err == nil && !h.InDatabase() {
		err = h.PublishDatabase()
	}
	if err != nil {
		return nil, nil, errors.Join(err, config.Close())
	}
	return o, config.Close, nil
}

// found lets the first statement decide between daemons that start together.
func found(ctx context.Context, db *postgres.DB, o *office.Office, empty postgres.Tenancy, id envelope.Hash) error {
	if err := o.FoundSweeping(ctx); err != nil {
		return err
	}
	founder, err := o.PublicKey(ctx)
	if err == nil {
		err = checkID(db, founder.ID(), id)
	}
	if err != nil {
		return err
	}
	return db.Transfer(ctx, empty, postgres.Tenancy{State: postgres.Holding, Office: id})
}
