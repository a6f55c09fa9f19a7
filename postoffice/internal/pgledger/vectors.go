package pgledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/saipost/saipost/internal/embedding"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/promotion/ledger"
)

// Vectors says what ranks a recall by vector. They are stored in any case, so daemons may differ in this.
type Vectors string

// The choices.
const (
	Auto     Vectors = "auto"     // pgvector if it can be had; also the empty text
	Pgvector Vectors = "pgvector" // or else refuse to open
	Local    Vectors = "local"    // the daemon, from its own search file
)

// choose lets pgvector rank for l, unless the daemon is to compare vectors itself.
func (v Vectors) choose(ctx context.Context, db *postgres.DB, l *ledger.Ledger) error {
	switch v {
	case Local:
		return nil
	case "", Auto, Pgvector:
	default:
		return refusal.BadDatabase.New("%s is no way to search vectors", refusal.Quote(string(v))).
			WithHint("Give %s, %s or %s.", Auto, Pgvector, Local)
	}
	p, err := findPgvector(ctx, db)
	switch {
	case err == nil:
		l.RankWith(p.nearest)
	case v != Pgvector && errors.Is(err, refusal.PgvectorMissing):
		return nil
	}
	return err
}

type pgvector struct {
	db     *postgres.DB
	schema string // quoted, as the search path may not have it
}

// findPgvector creates the extension if the server has it and the database does not.
func findPgvector(ctx context.Context, db *postgres.DB) (p pgvector, err error) {
	p.db = db
	err = db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		var available, usable bool
		look := func() error {
			return conn.QueryRow(ctx, `
				SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector'),
					coalesce(max(extnamespace::regnamespace::text), ''),
					coalesce(bool_and(has_schema_privilege(extnamespace, 'USAGE')), false)
				FROM pg_extension WHERE extname = 'vector'`).Scan(&available, &p.schema, &usable)
		}
		if err := look(); err != nil {
			return err
		}
		if !available {
			return refusal.PgvectorMissing.New("the server of the database %s does not have pgvector", db.Name())
		}
		refused := new(pgconn.PgError)
		if p.schema == "" {
			_, err := conn.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS vector")
			if err != nil && !errors.As(err, &refused) {
				return err
			}
			if err := look(); err != nil { // it also fails if another daemon has just done it
				return err
			}
		}
		switch {
		case p.schema == "":
			return refusal.PgvectorMissing.New("the database %s lacks pgvector, and this role cannot add it: %s",
				db.Name(), refused.Message)
		case !usable:
			return refusal.PgvectorMissing.New("pgvector is in the schema %s, which this role may not use", p.schema).
				WithHint("Grant the role USAGE on that schema.")
		}
		return nil
	})
	return p, err
}

// nearest compares with every vector of the length,
// as an approximate index would give other results than a daemon does.
func (p pgvector) nearest(q embedding.Near) (found []embedding.Vector, err error) {
	err = p.db.Use(context.Background(), func(ctx context.Context, conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, fmt.Sprintf(`
			SELECT position, unit FROM saipost_ledger_vectors
			WHERE space = $1 AND dimensions = $2 AND position < $3 AND (replaced_at IS NULL OR replaced_at >= $4)
			ORDER BY unit::%[1]s.vector OPERATOR(%[1]s.<=>) (SELECT $5::real[]::%[1]s.vector), position DESC
			LIMIT $6`, p.schema),
			q.Space, len(q.To), q.Before, q.AsOf, q.To, q.Limit) // rows has the error
		found, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (v embedding.Vector, err error) {
			err = row.Scan(&v.Position, &v.Values)
			return v, err
		})
		return err
	})
	return found, err
}

func queueVector(tx *postgres.Tx, v embedding.Vector) {
	if v.Replaces != nil {
		tx.Queue("UPDATE saipost_ledger_vectors SET replaced_at = $2 WHERE position = $1", *v.Replaces, v.Position)
	}
	if len(v.Values) > 0 {
		tx.Queue(`
			INSERT INTO saipost_ledger_vectors (position, space, dimensions, owner, unit)
			VALUES ($1, $2, $3, $4, $5)`, v.Position, v.Space, len(v.Values), []byte(v.Owner), v.Values)
	}
}
