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

const discard = `WITH gone AS (DELETE FROM saipost_quarantine WHERE id = ANY($1) RETURNING cost)
	UPDATE saipost_counters SET count = count - (SELECT coalesce(sum(cost), 0) FROM gone) WHERE name = 'held'`

type heldRow struct {
	id   envelope.Hash
	cost int64
}

// Hold takes more than one commit only if the limit has been lowered by more than a page of entries.
func (s *pgStore) Hold(ctx context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error {
	line, err := json.Marshal(entry)
	for dropped := pageRows; dropped == pageRows && err == nil; {
		err = s.db.Write(ctx, func(tx *postgres.Tx) (err error) {
			tx.Wrote = true
			tx.Queue(lockHeld)
			tx.Queue(`WITH added AS (INSERT INTO saipost_quarantine (id, cost, entry, raw) VALUES ($1, $2, $3, coalesce($4::bytea, '')) ON CONFLICT DO NOTHING RETURNING cost)
				UPDATE saipost_counters SET count = count + (SELECT coalesce(sum(cost), 0) FROM added) WHERE name = 'held'`,
				entry.ID[:], store.HeldCost(int64(len(line)+1+len(raw))), line, raw)
			dropped, err = evict(tx, entry.ID, limit)
			return err
		})
	}
	return err
}

// evict drops at most a page of entries. No entry costs less than a block, which bounds how many it must read.
func evict(tx *postgres.Tx, added envelope.Hash, limit int64) (count int, err error) {
	var oldest []heldRow
	var r heldRow
	var excess int64
	each(tx.Queue(`WITH excess AS (SELECT greatest(count - $2, 0) AS bytes FROM saipost_counters WHERE name = 'held')
		SELECT id, cost, (SELECT bytes FROM excess) FROM saipost_quarantine WHERE id <> $1
		ORDER BY n LIMIT (SELECT least((bytes + $3 - 1) / $3, $4) FROM excess)`, added[:], limit, store.HeldBlock, pageRows),
		func() { oldest = append(oldest, r) }, &r.id, &r.cost, &excess)
	err = tx.Send()
	count = store.Evict(oldest, func(r heldRow) int64 { return r.cost }, excess)
	tx.Queue(discard, column(oldest[:count], func(r heldRow) []byte { return r.id[:] }))
	tx.Queue("UPDATE saipost_counters SET count = count + $1 WHERE name = 'dropped'", count)
	return count, err
}

func (s *pgStore) Held(ctx context.Context) (ids []envelope.Hash, held postoffice.Held, err error) {
	err = s.db.Snapshot(ctx, func(send postgres.Send) (err error) {
		ids, held, err = listHeld(send)
		return err
	})
	return ids, held, err
}

func listHeld(send postgres.Send) (ids []envelope.Hash, held postoffice.Held, err error) {
	var id envelope.Hash
	var after, cost int64
	err = pages(send, func(b *pgx.Batch, count *int) {
		each(b.Queue("SELECT n, id, cost FROM saipost_quarantine WHERE n > $1 ORDER BY n LIMIT $2", after, pageRows), func() {
			ids, held.Entries, held.Bytes = append(ids, id), held.Entries+1, held.Bytes+cost
			*count++
		}, &after, &id, &cost)
		one(b.Queue("SELECT count FROM saipost_counters WHERE name = 'dropped'"), &held.Dropped)
	})
	return ids, held, err
}

func (s *pgStore) Entry(ctx context.Context, id envelope.Hash) (postoffice.QuarantineEntry, []byte, error) {
	var data []byte
	err := s.db.Read(ctx, func(b *pgx.Batch) {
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
			tx.Queue(discard, column(page, bytesOf))
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
