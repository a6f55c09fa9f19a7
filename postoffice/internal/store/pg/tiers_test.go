package pg

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func TestUrgentMailIsFoundWithoutWalkingOtherMail(t *testing.T) {
	s := open(t, pgrig.Shared(t).Empty(t))
	inboxes := []string{"bob", store.Everyone}
	err := s.(*pgStore).db.Use(t.Context(), func(ctx context.Context, conn *pgx.Conn) error {
		execute := func(i int) string { return fmt.Sprintf("EXECUTE tier%d ('%s', true, 0, 9999, 5)", i, inboxes[i]) }
		for i, name := range inboxes { // while the tables are empty, as in a new daemon
			query := inboxNamed(name).between(&pgx.Batch{}, store.Span{Tier: postoffice.UrgentTier}, 0, 0)
			run(t, conn, fmt.Sprintf("PREPARE tier%d (text, bool, int8, int8, int8) AS %s; %s", i, query.SQL, execute(i)))
		}
		run(t, conn, `INSERT INTO saipost_messages (n, ordinal, high_water, created, received_at, deadline, place, size, state,
				imported, id, thread, from_key, to_key, seat, sender, kind, topic, ttl, ref)
			SELECT i, i, 0, 0, 0, 0, 0, 0, 1, false, int8send(i), '', '', '', 'bob', '', 'WARNING', '', '', ''
			FROM generate_series(1::int8, 3000) i`)
		for i, name := range inboxes {
			var plans []struct {
				Plan struct {
					Blocks int `json:"Shared Hit Blocks"`
				}
			}
			testrig.Must(t, conn.QueryRow(ctx, "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) "+execute(i)).Scan(&plans))
			if blocks := plans[0].Plan.Blocks; blocks == 0 || blocks > 15 {
				t.Errorf("the urgent mail of the inbox %q took %d blocks", name, blocks)
			}
		}
		return nil
	})
	testrig.Must(t, err)
}
