package postgres

import (
	"context"
	"fmt"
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
