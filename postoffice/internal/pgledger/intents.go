package pgledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
)

func (t tables) Intend(names []string) error {
	return t.db.Write(context.Background(), func(tx *postgres.Tx) error {
		tx.Queue(`
			INSERT INTO saipost_ledger_intents (name) SELECT DISTINCT unnest($1::text[])
			ON CONFLICT (name) DO UPDATE SET noted_at = now()`, names)
		return nil
	})
}

// Intents goes by the database's clock, which all daemons share.
func (t tables) Intents(age time.Duration) (names []string, err error) {
	err = t.db.Use(context.Background(), func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			SELECT array_agg(name) FROM saipost_ledger_intents
			WHERE $1::float8 = 0 OR noted_at <= now() - make_interval(secs => $1)`, age.Seconds()).Scan(&names)
	})
	return names, err
}

func (t tables) Fulfil(name string) error {
	return t.db.Use(context.Background(), func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "DELETE FROM saipost_ledger_intents WHERE name = $1", name)
		return err
	})
}
