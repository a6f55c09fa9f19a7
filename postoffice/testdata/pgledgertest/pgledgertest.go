// Package pgledgertest lets the ledger's own tests, which cannot import what is internal
// to the post office, run on PostgreSQL. It is in testdata so as to be no part of the public surface.
package pgledgertest

import (
	"log/slog"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/pgledger"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/promotion/ledger"
)

func connect(t testing.TB, dsn string) *postgres.DB {
	db, err := postgres.Open(t.Context(), dsn, postgres.Serving)
	testrig.Must(t, err)
	t.Cleanup(db.Close)
	return db
}

// Open opens a ledger as a daemon does, with connections of its own that last as long as the test.
func Open(t testing.TB, dsn, dir, vectors string) (*ledger.Ledger, error) {
	return pgledger.Open(t.Context(), connect(t, dsn), dir, slog.New(slog.DiscardHandler), pgledger.Vectors(vectors))
}

// Clear empties the ledger's tables.
func Clear(t testing.TB, dsn string) { testrig.Must(t, pgledger.Clear(t.Context(), connect(t, dsn))) }
