package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
)

// demandDurability queues a query that fails the batch unless a commit on conn would be durable.
// Every write asks again, as a server's or a pooler's settings can be reloaded under a running daemon.
func demandDurability(batch *pgx.Batch, conn *pgx.Conn) {
	query := batch.Queue(`SELECT coalesce(current_setting('` + markKey + `', true), ''),
		current_setting('fsync')::boolean, current_setting('full_page_writes')::boolean`)
	query.QueryRow(func(row pgx.Row) error {
		var mark string
		var fsync, fullPages bool
		err := row.Scan(&mark, &fsync, &fullPages)
		switch {
		case err != nil:
			return err
		case mark != conn.PgConn().CustomData()[markKey]:
			return errSharedSession
		case !fsync:
			return turnedOff("fsync")
		case !fullPages:
			return turnedOff("full_page_writes")
		}
		return nil
	})
}

func turnedOff(setting string) error {
	return refusal.DatabaseUnsafe.
		New("%s is off on the database's server, so a power cut could lose what was acknowledged", setting).
		WithHint("As a superuser, run: psql -c 'ALTER SYSTEM SET %s = on' -c 'SELECT pg_reload_conf()'", setting)
}

// Weaknesses names each connected standby that commits do not wait for. That is no fault until one is promoted.
func (db *DB) Weaknesses(ctx context.Context) (found []string, err error) {
	var lagging []string
	// A role without pg_read_all_stats sees who is connected, but no sync_state.
	err = db.Scan(ctx, `SELECT ARRAY(SELECT application_name FROM pg_stat_replication
		WHERE state IS DISTINCT FROM 'backup'
			AND (sync_state = 'async' OR current_setting('synchronous_standby_names') = '') ORDER BY 1)`, &lagging)
	const risk = "synchronous_standby_names leaves out the standby %s: promoting it can lose what was acknowledged"
	for _, standby := range lagging {
		found = append(found, fmt.Sprintf(risk, refusal.Quote(standby)))
	}
	return found, err
}

var errSharedSession = refusal.DatabaseUnsafe.
	New("a pooler in transaction or statement mode is in front of the database, so no connection keeps its session").
	WithHint("Set PgBouncer's pool_mode = session for this database, or connect to PostgreSQL directly.")

// checkOwnSession refuses a pooler that lends a session for less than a whole connection. It changes no session,
// as others would inherit that. A pooler that lends the session last returned gives two connections the same one,
// and one that lends them in turn gives one connection two.
func checkOwnSession(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return err
	}
	defer func() { _ = other.Close(ctx) }() // it has only read

	owners := map[int32]*pgx.Conn{}
	for _, asker := range []*pgx.Conn{conn, conn, other, other, conn, other} {
		var session int32
		err := asker.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&session)
		if err != nil {
			return err
		}
		if owner, seen := owners[session]; seen && owner != asker {
			return errSharedSession
		}
		owners[session] = asker
	}
	if len(owners) > 2 {
		return errSharedSession
	}
	return nil
}
