package postgres

import (
	"context"
	"embed"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
)

// steps are the schema's versions, in the order of their names. A released step is never edited.
//
//go:embed schema/*.sql
var steps embed.FS

// The advisory locks. Their second half is the schema, which may be one of several in the database.
const (
	upgradeLock = "1935763817, hashtext(current_schema())"
	daemonsLock = "1935763818, hashtext(current_schema())"
)

// upgrade applies the steps that the database lacks, all or none. Daemons that start together take turns.
func (db *DB) upgrade(ctx context.Context) error {
	names, err := fs.Glob(steps, "schema/*.sql")
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
		version, err := versionOf(ctx, tx)
		if err != nil {
			return err
		}
		if version > len(names) {
			return refusal.UnknownFormat.New("the database has version %d of the schema, and this saipost knows only %d", version, len(names))
		}
		for ; version < len(names); version++ {
			step, err := steps.ReadFile(names[version])
			if err == nil {
				_, err = tx.Exec(ctx, string(step))
			}
			if err == nil {
				_, err = tx.Exec(ctx, "INSERT INTO saipost_schema (version) VALUES ($1)", version+1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func versionOf(ctx context.Context, tx pgx.Tx) (version int, err error) {
	var made bool
	if _, err = tx.Exec(ctx, "SELECT pg_advisory_xact_lock("+upgradeLock+")"); err == nil {
		err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'saipost_schema')").Scan(&made)
	}
	if made {
		err = tx.QueryRow(ctx, "SELECT max(version) FROM saipost_schema").Scan(&version)
	}
	return version, err
}

// joinDaemons is run by each connection of a daemon, so that none can come back during a move, or after the office has left.
func joinDaemons(ctx context.Context, conn *pgx.Conn) error {
	var joined, made bool
	err := conn.QueryRow(ctx, "SELECT pg_try_advisory_lock_shared("+daemonsLock+") IS NOT FALSE, to_regclass('saipost_office') IS NOT NULL").Scan(&joined, &made)
	if err != nil || joined && !made {
		return err
	}
	state := Loading
	if joined {
		err = conn.QueryRow(ctx, "SELECT state FROM saipost_office").Scan(&state)
	}
	switch {
	case err != nil:
		return err
	case state == Loading:
		return refusal.DatabaseUnavailable.New("an office is being moved into or out of the database").WithHint("Wait for `saipost migrate` to end, or if it was stopped run it again.")
	case state == Left:
		return refusal.NoOffice.New("the office has been moved out of this database").WithHint("Serve it from its folder, without --database.")
	}
	return nil
}

func excludeDaemons(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	// The connections of a daemon that has just stopped take a moment to end.
	_, err = conn.Exec(ctx, "SET idle_session_timeout = 0; SET lock_timeout = '2s'; SELECT pg_advisory_lock("+daemonsLock+"); RESET lock_timeout")
	if LockTimedOut(refuse(err)) {
		err = refusal.DatabaseInUse.New("a daemon or another move is connected to the database")
	}
	if err != nil {
		_ = conn.Close(ctx) // nothing was done with it
		return nil, err
	}
	return conn, nil
}

// State says whether a database holds an office.
type State string

// The states. Daemons connect only to a database that is Empty or Holding.
const (
	Empty   State = "empty"
	Loading State = "loading"
	Holding State = "holding"
	Left    State = "left"
)
