package postgres

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

func TestASessionPoolerKeepsSettingsAndLocks(t *testing.T) {
	server := pgrig.Shared(t)
	direct := server.Empty(t)
	dsn := server.Bouncer(t, "pool_mode=session").Through(direct)
	schema := value[string](t, pgrig.Connect(t, direct), "SELECT current_schema()")
	t.Setenv("PGOPTIONS", "-c work_mem=7MB")

	for range 2 { // the second round gets the sessions of the first
		move, err := Open(t.Context(), dsn, Moving)
		testrig.Must(t, err)
		_, err = Open(t.Context(), dsn, Serving)
		testrig.Refused(t, err, refusal.DatabaseUnavailable)
		move.Close()

		db := open(t, dsn)
		testrig.Must(t, db.Barrier(t.Context()))
		testrig.Equal(t, "from the URL", show(t, db, "search_path"), schema)
		testrig.Equal(t, "from PGOPTIONS", show(t, db, "work_mem"), "7MB")
		_, err = Open(t.Context(), dsn, Moving)
		testrig.Refused(t, err, refusal.DatabaseInUse)
		db.Close()
	}
}

// fill has a pooler open this many sessions, which are then idle.
func fill(t *testing.T, dsn string, sessions int) {
	var conns []*pgx.Conn
	for range sessions {
		conn := pgrig.Connect(t, dsn)
		run(t, conn, "BEGIN")
		conns = append(conns, conn)
	}
	for _, conn := range conns {
		run(t, conn, "COMMIT")
	}
}

func TestAPoolerThatSharesSessionsIsRefusedAndLeftAsItWas(t *testing.T) {
	server := pgrig.Shared(t)
	direct := server.Database(t)
	for _, c := range []struct {
		mode         string
		inTurn, idle int
	}{
		{"transaction", 0, 0}, {"transaction", 0, 3}, {"statement", 0, 0},
		{"transaction", 1, 0}, {"transaction", 1, 2}, {"transaction", 1, 3}, {"transaction", 1, 8},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			dsn := server.Bouncer(t, "pool_mode="+c.mode, fmt.Sprint("server_round_robin=", c.inTurn)).Through(direct)
			fill(t, dsn, c.idle)
			for _, use := range []Use{Serving, Moving} {
				_, err := Open(t.Context(), dsn, use)
				testrig.Equal(t, "the refusal", err, error(errSharedSession))
			}
			next := pgrig.Connect(t, dsn+"&default_query_exec_mode=exec")
			testrig.Equal(t, "the next client's setting", value[string](t, next, "SHOW enable_seqscan"), "on")
			testrig.Equal(t, "tables made", value[int](t, next, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), 0)
		})
	}
}

func TestNoWriteIsAcknowledgedOnceAPoolerStartsToShareSessions(t *testing.T) {
	server := pgrig.Shared(t)
	bouncer := server.Bouncer(t, "pool_mode=session", "server_reset_query_always=1")
	dsn := bouncer.Through(server.Database(t))
	prepared, unprepared := open(t, dsn), open(t, dsn+"&default_query_exec_mode=exec")
	testrig.Must(t, prepared.Barrier(t.Context()))
	bouncer.Set(t, "pool_mode='transaction'")
	for _, db := range []*DB{prepared, unprepared} {
		_ = db.Barrier(t.Context()) // which may still be in its own session
		testrig.Refused(t, db.Barrier(t.Context()), refusal.DatabaseUnsafe)
	}
}
