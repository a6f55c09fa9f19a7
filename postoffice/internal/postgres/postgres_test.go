package postgres

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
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

func open(t *testing.T, dsn string) *DB {
	t.Helper()
	db, err := Open(t.Context(), dsn, Serving)
	testrig.Must(t, err)
	t.Cleanup(db.Close)
	return db
}

func run(t *testing.T, conn *pgx.Conn, statement string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), statement)
	testrig.Must(t, err)
}

func value[T any](t *testing.T, conn *pgx.Conn, query string) (v T) {
	t.Helper()
	testrig.Must(t, conn.QueryRow(t.Context(), query).Scan(&v))
	return v
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}
