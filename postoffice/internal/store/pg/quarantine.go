package pg

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// lockHeld starts every change of the quarantine. The row has the cost of all its entries.
const lockHeld = "SELECT FROM saipost_counters WHERE name = 'held' FOR UPDATE"

// Hold takes more than one commit only if the limit has been lowered by more than a page of entries.
func (s *pgStore) Hold(ctx context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error {
	line, err := json.Marshal(entry)
	for dropped := pageRows; dropped == pageRows && err == nil; {
		err = s.db.Write(ctx, func(tx *postgres.Tx) error {
			tx.Wrote = true
			tx.Queue(lockHeld)
			tx.Queue(`WITH added AS (INSERT INTO saipost_quarantine (id, cost, entry, raw) VALUES ($1, $2, $3, coalesce($4::bytea, '')) ON CONFLICT DO NOTHING RETURNING cost)
				UPDATE saipost_counters SET count = count + (SELECT coalesce(sum(cost), 0) FROM added) WHERE name = 'held'`,
				entry.ID[:], store.HeldCost(int64(len(line)+1+len(raw))), line, raw)
			// No entry costs less than a block, which bounds how many may have to go.
			one(tx.Queue(`WITH excess AS (SELECT greatest(count - $2, 0) AS bytes FROM saipost_counters WHERE name = 'held'),
				oldest AS (SELECT n, sum(cost) OVER (ORDER BY n) - cost AS before FROM (
					SELECT n, cost FROM saipost_quarantine WHERE id <> $1 ORDER BY n LIMIT (SELECT least((bytes + $3 - 1) / $3, $4) FROM excess)) few),
				dropped AS (DELETE FROM saipost_quarantine WHERE n = ANY(ARRAY(SELECT n FROM oldest, excess WHERE before < bytes)) RETURNING cost),
				lowered AS (UPDATE saipost_counters SET count = count - (SELECT coalesce(sum(cost), 0) FROM dropped) WHERE name = 'held')
				UPDATE saipost_counters SET count = count + (SELECT count(*) FROM dropped) WHERE name = 'dropped' RETURNING (SELECT count(*) FROM dropped)`,
				entry.ID[:], limit, store.HeldBlock, pageRows), &dropped)
			return nil
		})
	}
	return err
}

func (s *pgStore) Held(ctx context.Context) (ids []envelope.Hash, held postoffice.Held, err error) {
	err = s.db.Snapshot(ctx, func(send postgres.Send) (err error) {
		ids, held, err = listHeld(send)
		return err
	})
	return ids, held, err
}

func listHeld(send postgres.Send) (ids []envelope.Hash, held postoffice.Held, err error) {
	var id []byte
	var after, cost int64
	err = pages(send, func(b *pgx.Batch, count *int) {
		each(b.Queue("SELECT n, id, cost FROM saipost_quarantine WHERE n > $1 ORDER BY n LIMIT $2", after, pageRows), func() {
			ids, held.Entries, held.Bytes = append(ids, hashOf(id)), held.Entries+1, held.Bytes+cost
			*count++
		}, &after, &id, &cost)
		one(b.Queue("SELECT count FROM saipost_counters WHERE name = 'dropped'"), &held.Dropped)
	})
	return ids, held, err
}

func (s *pgStore) Entry(ctx context.Context, id envelope.Hash) (postoffice.QuarantineEntry, []byte, error) {
	var data []byte
	err := s.read(ctx, func(b *pgx.Batch) {
		one(b.Queue(`SELECT entry || '\x0a'::bytea || raw FROM saipost_quarantine WHERE id = $1`, id[:]), &data)
	})
	if err == nil && data == nil {
		err = store.NotHeld(id)
	}
	if err != nil {
		return postoffice.QuarantineEntry{}, nil, err
	}
	return store.ReadHeld(id, data)
}

func (s *pgStore) Discard(ctx context.Context, ids ...envelope.Hash) error {
	for page := range slices.Chunk(ids, pageRows) {
		if err := s.db.Write(ctx, func(tx *postgres.Tx) error {
			tx.Wrote = true
			tx.Queue(lockHeld)
			tx.Queue(`WITH gone AS (DELETE FROM saipost_quarantine WHERE id = ANY($1) RETURNING cost)
				UPDATE saipost_counters SET count = count - (SELECT coalesce(sum(cost), 0) FROM gone) WHERE name = 'held'`, column(page, bytesOf))
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
