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

// stepNames has one name for each version, from 1.
var stepNames, _ = fs.Glob(steps, "schema/*.sql") // the pattern is valid

// upgrade applies the steps that the database lacks, all or none. Daemons that start together take turns.
func upgrade(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		version, err := versionOf(ctx, tx)
		if err != nil {
			return err
		}
		if version >= len(stepNames) {
			return checkKnown(version)
		}
		if version > 0 {
			// A daemon of an earlier release would go on writing by that release's rules.
			const inUse = "the schema must be upgraded, but a daemon or a move is connected"
			err = awaitDaemons(ctx, tx, "pg_advisory_xact_lock", inUse)
			if err != nil {
				return err
			}
		}
		for ; version < len(stepNames); version++ {
			err = apply(ctx, tx, version+1)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func apply(ctx context.Context, tx pgx.Tx, version int) error {
	step, err := steps.ReadFile(stepNames[version-1])
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, string(step))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "INSERT INTO saipost_schema (version) VALUES ($1)", version)
	return err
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

func checkKnown(version int) error {
	if version > len(stepNames) {
		const newer = "the database has version %d of the schema, and this saipost knows only %d"
		return refusal.UnknownFormat.New(newer, version, len(stepNames))
	}
	return nil
}

// joinDaemons is run by each connection of a daemon, so that none can come back during a move,
// after the office has left, or after a later release has upgraded the schema.
func joinDaemons(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var joined bool
	err := conn.QueryRow(ctx, "SELECT pg_try_advisory_lock_shared("+daemonsLock+") IS NOT FALSE").Scan(&joined)
	if err != nil {
		return err
	}
	state, version := Loading, 0
	if joined {
		const query = "SELECT state, (SELECT max(version) FROM saipost_schema) FROM saipost_office"
		err = conn.QueryRow(ctx, query).Scan(&state, &version)
	}
	switch {
	case err != nil:
		return err
	case state == Loading:
		return refusal.DatabaseUnavailable.New("an office is being moved into or out of the database").WithHint("Wait for `saipost migrate` to end, or if it was stopped run it again.")
	case state == Left:
		return refusal.NoOffice.New("the office has been moved out of this database").WithHint("Serve it from its folder, without --database.")
	}
	return checkKnown(version)
}

// excludeDaemons keeps daemons and other moves out for as long as conn lasts.
func excludeDaemons(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		return awaitDaemons(ctx, tx, "pg_advisory_lock", "a daemon or another move is connected to the database")
	})
}

// awaitDaemons takes the daemons' lock with the named function, or refuses with the message inUse.
func awaitDaemons(ctx context.Context, tx pgx.Tx, function, inUse string) error {
	// The connections of a daemon that has just stopped take a moment to end.
	lock := "SELECT " + function + "(" + daemonsLock + ")"
	_, err := tx.Exec(ctx, "SET LOCAL lock_timeout = '2s'; "+lock+"; SET LOCAL lock_timeout = 0")
	if LockTimedOut(refuse(err)) {
		return refusal.DatabaseInUse.New("%s", inUse)
	}
	return err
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
