package pg

import (
	"context"
	"log/slog"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

func TestMain(m *testing.M) {
	defer pgrig.StopShared()
	m.Run()
}

// open is one more daemon's store.
func open(t testing.TB, dsn string) store.Store {
	db, err := postgres.Open(context.Background(), dsn, postgres.Serving)
	testrig.Must(t, err)
	t.Cleanup(db.Close)
	s, err := Open(context.Background(), db, slog.New(slog.DiscardHandler))
	testrig.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		dsn := pgrig.Shared(t).Empty(t)
		return func() store.Store { return open(t, dsn) }
	})
}
