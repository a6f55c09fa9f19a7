package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

func TestMain(m *testing.M) {
	defer pgrig.StopShared()
	m.Run()
}

func TestNoRefusalHoldsThePassword(t *testing.T) {
	for _, dsn := range []string{"postgres://u:sec ret%zz@127.0.0.1:1/d", "host=127.0.0.1 port=x password='sec ret", "postgres://u:1/secret@127.0.0.1:1/d", "postgres://u:1#secret@127.0.0.1:1/d", " ", "host=127.0.0.1 user=u;password=secret", "host=127.0.0.1 dbname=d,Password=secret"} {
		_, err := parse(dsn)
		testrig.Refused(t, err, refusal.BadDatabase)
		testrig.Equal(t, "shows the password", strings.Contains(err.Error(), "sec"), false)
	}
	server := pgrig.New(t)
	_, err := Open(t.Context(), strings.Replace(server.DSN("postgres"), pgrig.Password, "secret", 1), Serving)
	testrig.Refused(t, err, refusal.DatabaseRefused)
	server.Kill()
	_, errDown := Open(t.Context(), server.DSN("postgres"), Serving)
	testrig.Refused(t, errDown, refusal.DatabaseUnavailable)
	testrig.Equal(t, "shows the password", strings.Contains(fmt.Sprint(err), "secret") || strings.Contains(fmt.Sprint(errDown), pgrig.Password), false)
}

func TestDaemonsThatStartTogetherMakeOneSchemaAndShutOutAMove(t *testing.T) {
	dsn, opened := pgrig.Shared(t).Empty(t), make(chan *DB)
	for range 4 {
		go func() {
			db, err := Open(context.Background(), dsn, Serving)
			if opened <- db; err != nil {
				t.Error(err)
			}
		}()
	}
	daemons := []*DB{<-opened, <-opened, <-opened, <-opened}
	_, err := Open(t.Context(), dsn, Moving)
	testrig.Refused(t, err, refusal.DatabaseInUse)
	for _, db := range daemons {
		db.Close()
	}
	move, err := Open(t.Context(), dsn, Moving)
	testrig.Must(t, err)
	_, err = Open(t.Context(), dsn, Serving)
	testrig.Refused(t, err, refusal.DatabaseUnavailable)
	move.Close()

	_, err = pgrig.Connect(t, dsn).Exec(t.Context(), "INSERT INTO saipost_schema VALUES (999)")
	testrig.Must(t, err)
	_, err = Open(t.Context(), dsn, Moving)
	testrig.Refused(t, err, refusal.UnknownFormat)
}

func TestEachEarlierSchemaIsUpgradedAndKeepsItsRows(t *testing.T) {
	names, err := fs.Glob(steps, "schema/*.sql")
	testrig.Must(t, err)
	for earlier := 1; earlier < len(names); earlier++ {
		dsn := pgrig.Shared(t).Empty(t)
		conn := pgrig.Connect(t, dsn)
		for i, name := range names[:earlier] {
			step, err := steps.ReadFile(name)
			testrig.Must(t, err)
			_, err = conn.Exec(t.Context(), fmt.Sprintf("%s; INSERT INTO saipost_schema VALUES (%d); UPDATE saipost_office SET folder = 'kept'", step, i+1))
			testrig.Must(t, err)
		}
		db, err := Open(t.Context(), dsn, Serving)
		testrig.Must(t, err)
		db.Close()
		var versions int
		var folder string
		testrig.Must(t, conn.QueryRow(t.Context(), "SELECT (SELECT count(*) FROM saipost_schema), folder FROM saipost_office").Scan(&versions, &folder))
		testrig.Equal(t, "versions", versions, len(names))
		testrig.Equal(t, "what was stored", folder, "kept")
	}
}

func TestEachWeakCommitSettingIsNamed(t *testing.T) {
	server := pgrig.Shared(t)
	for setting, weak := range map[string]bool{"off": true, "local": true, "remote_write": true, "on": false, "remote_apply": false} {
		t.Setenv("PGOPTIONS", "-c synchronous_commit="+setting)
		db, err := Open(t.Context(), server.Empty(t), Serving)
		testrig.Must(t, err)
		found, err := db.Weaknesses(t.Context())
		db.Close()
		testrig.Must(t, err)
		testrig.Equal(t, "warns of "+setting, strings.Contains(fmt.Sprint(found), "synchronous_commit is "+setting), weak)
	}
}
