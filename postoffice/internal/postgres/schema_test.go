package postgres

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

// atVersion gives an empty database the schema of an earlier release.
func atVersion(t *testing.T, dsn string, version int) *pgx.Conn {
	conn := pgrig.Connect(t, dsn)
	tx, err := conn.Begin(t.Context())
	testrig.Must(t, err)
	for step := range version {
		testrig.Must(t, apply(t.Context(), tx, step+1))
	}
	testrig.Must(t, tx.Commit(t.Context()))
	return conn
}

func TestEachEarlierSchemaIsUpgradedAndKeepsItsRows(t *testing.T) {
	for earlier := 1; earlier < len(stepNames); earlier++ {
		dsn := pgrig.Shared(t).Empty(t)
		conn := atVersion(t, dsn, earlier)
		run(t, conn, "UPDATE saipost_office SET folder = 'kept'")
		open(t, dsn).Close()
		testrig.Equal(t, "versions", value[int](t, conn, "SELECT count(*) FROM saipost_schema"), len(stepNames))
		testrig.Equal(t, "what was stored", value[string](t, conn, "SELECT folder FROM saipost_office"), "kept")
	}
}

func TestNoDaemonServesASchemaLaterThanItsOwn(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	earlier := atVersion(t, dsn, len(stepNames)-1)
	testrig.Must(t, joinDaemons(t.Context(), earlier))
	_, err := Open(t.Context(), dsn, Serving)
	testrig.Refused(t, err, refusal.DatabaseInUse)
	testrig.Equal(t, "versions", value[int](t, earlier, "SELECT count(*) FROM saipost_schema"), len(stepNames)-1)

	run(t, earlier, "SELECT pg_advisory_unlock_all()")
	db := open(t, dsn)
	db.pool.Reset() // as if it had been cut off during the next upgrade
	run(t, earlier, "INSERT INTO saipost_schema VALUES (999)")
	testrig.Refused(t, db.Barrier(t.Context()), refusal.UnknownFormat)
}

func TestAPublicationOfAllTablesStopsNoWrite(t *testing.T) {
	for version := range len(stepNames) {
		dsn := pgrig.Shared(t).Database(t)
		conn := atVersion(t, dsn, version)
		run(t, conn, "CREATE PUBLICATION everything FOR ALL TABLES")
		testrig.Must(t, open(t, dsn).Barrier(t.Context()))
		for _, table := range value[[]string](t, conn, "SELECT array_agg(tablename) FROM pg_publication_tables") {
			run(t, conn, "DELETE FROM "+table+" WHERE false") // which is refused without a replica identity
		}
	}
}

func TestASubscriberFollowsThroughAnUpgrade(t *testing.T) {
	source, target := pgrig.New(t, "wal_level=logical"), pgrig.Shared(t)
	dsn := source.DSN("postgres")
	const released = 3
	run(t, atVersion(t, dsn, released), "CREATE PUBLICATION everything FOR ALL TABLES")
	subscriber := atVersion(t, target.Database(t), released)
	run(t, subscriber, "CREATE SUBSCRIPTION copy CONNECTION '"+dsn+"' PUBLICATION everything WITH (copy_data = false)")
	defer run(t, subscriber, "DROP SUBSCRIPTION copy")

	db := open(t, dsn)
	testrig.Must(t, db.Barrier(t.Context()))
	testrig.Must(t, db.SetConfig(t.Context(), []byte("after the barrier")))
	eventually(t, "the subscriber had the last write", func() bool {
		return strings.HasPrefix(string(value[[]byte](t, subscriber, "SELECT config FROM saipost_office")), "after")
	})
	testrig.Equal(t, "rows left in its barrier", value[int](t, subscriber, "SELECT count(*) FROM saipost_barrier"), 0)
}
