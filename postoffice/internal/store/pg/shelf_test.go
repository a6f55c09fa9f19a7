package pg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// A connection keeps its plan, so even one that is made for an empty table must read the shelf's own index in order.
func TestEachShelfIsReadFromItsIndex(t *testing.T) {
	dsn := pgrig.Shared(t).Empty(t)
	s := open(t, dsn).(*pgStore)
	for _, state := range []string{"empty", "filled"} {
		for shelf, index := range map[store.Shelf]string{
			store.SentLive: "saipost_sent", store.SentExpired: "saipost_sent", store.ReceivedLive: "saipost_received",
			store.SentUnanswered: "saipost_asked", store.ReceivedUnanswered: "saipost_owing",
		} {
			var plan, line string
			testrig.Must(t, s.db.Read(t.Context(), func(b *pgx.Batch) {
				b.Queue("PREPARE shelf (text, int8, int8) AS " + shelfQuery(shelf, true))
				each(b.Queue("EXPLAIN EXECUTE shelf ('bob', 9000, 100)"), func() { plan += line + "\n" }, &line)
				b.Queue("DEALLOCATE shelf")
			}))
			inOrder := strings.Contains(plan, "Index Scan Backward using "+index+" ") && !strings.Contains(plan, "Sort")
			testrig.Equal(t, fmt.Sprint(state, ":\n", plan), inOrder, true)
		}
		if state == "empty" {
			fill(t, s)
			testrig.Must(t, s.number(t.Context()))
			run(t, pgrig.Connect(t, dsn), "ANALYZE saipost_messages")
		}
	}
}
