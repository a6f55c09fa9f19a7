// Package pgledger keeps a ledger's log, content, vectors and intents in PostgreSQL,
// for any number of daemons. It holds no rule of the ledger's. spec/ledger.md defines the tables.
// Start at [Open].
package pgledger

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/promotion/ledger"
)

// Open returns the ledger in db, which keeps what it derives in homeDir. The caller closes it, and then db.
// A write holds one connection while it asks the office for its statements, so the pool needs at least two.
func Open(ctx context.Context, db *postgres.DB, homeDir string, log *slog.Logger, vectors Vectors) (*ledger.Ledger, error) {
	l := ledger.On(tables{db}, homeDir, log)
	if err := vectors.choose(ctx, db, l); err != nil {
		return nil, err
	}
	return l, nil
}

// Clear empties the ledger's tables.
func Clear(ctx context.Context, db *postgres.DB) error {
	return db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue("UPDATE saipost_ledger_head SET number = 0, chain = '', erased_at = 0")
		tx.Queue("TRUNCATE saipost_ledger_commits, saipost_ledger_contents, saipost_ledger_vectors, saipost_ledger_intents")
		return nil
	})
}

// tables implements ledger.Database. Its calls take no context, as one serves several requests; db bounds each.
type tables struct{ db *postgres.DB }

func (t tables) Intend(names []string) error {
	return t.db.Exec(context.Background(), `
		INSERT INTO saipost_ledger_intents (name) SELECT DISTINCT unnest($1::text[])
		ON CONFLICT (name) DO UPDATE SET noted_at = now()`, names)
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
	return t.db.Read(context.Background(), func(b *pgx.Batch) { // if this is lost, the erasure is only repeated
		b.Queue("DELETE FROM saipost_ledger_intents WHERE name = $1", name)
	})
}
