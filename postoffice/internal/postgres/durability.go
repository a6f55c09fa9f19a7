package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
)

// Weaknesses names each setting under which what was acknowledged could be lost.
func (db *DB) Weaknesses(ctx context.Context) (found []string, err error) {
	var fsync, fullPages, commit string
	var lagging []string
	err = db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		// A role without pg_read_all_stats sees who is connected, but no sync_state.
		return conn.QueryRow(ctx, `SELECT current_setting('fsync'), current_setting('full_page_writes'), current_setting('synchronous_commit'),
			ARRAY(SELECT application_name FROM pg_stat_replication WHERE state IS DISTINCT FROM 'backup'
				AND (sync_state = 'async' OR current_setting('synchronous_standby_names') = '') ORDER BY 1)`).Scan(&fsync, &fullPages, &commit, &lagging)
	})
	if fsync == "off" {
		found = append(found, "fsync is off: a power cut can lose or corrupt anything in the database")
	}
	if fullPages == "off" {
		found = append(found, "full_page_writes is off: a power cut can corrupt the database, unless its file system never tears a page")
	}
	if risk, weak := map[string]string{
		"off":          "a crash can lose what was acknowledged",
		"local":        "commits wait for no standby, so a failover can lose what was acknowledged",
		"remote_write": "a standby answers before it has synced, so its power cut can lose what was acknowledged",
	}[commit]; weak {
		found = append(found, fmt.Sprintf("synchronous_commit is %s: %s", commit, risk))
	}
	for _, standby := range lagging {
		found = append(found, fmt.Sprintf("synchronous_standby_names leaves out the standby %s: promoting it can lose what was acknowledged", refusal.Quote(standby)))
	}
	return found, err
}
