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
	err = db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		// A role without pg_read_all_stats sees who is connected, but no sync_state.
		return conn.QueryRow(ctx, `SELECT ARRAY(SELECT application_name FROM pg_stat_replication
			WHERE state IS DISTINCT FROM 'backup'
				AND (sync_state = 'async' OR current_setting('synchronous_standby_names') = '') ORDER BY 1)`).Scan(&lagging)
	})
	const risk = "synchronous_standby_names leaves out the standby %s: promoting it can lose what was acknowledged"
	for _, standby := range lagging {
		found = append(found, fmt.Sprintf(risk, refusal.Quote(standby)))
	}
	return found, err
}
