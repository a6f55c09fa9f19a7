package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
)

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
