package ledger_test

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/testdata/pgledgertest"
	"github.com/saipost/saipost/promotion/ledger"
)

// TestMain is outside the package, as what it hands in imports it.
func TestMain(m *testing.M) {
	defer pgrig.StopShared()
	ledger.OpenOnPostgres, ledger.ClearOnPostgres = pgledgertest.Open, pgledgertest.Clear
	m.Run()
}
