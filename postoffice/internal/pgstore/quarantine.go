package pgstore

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *pgStore) Hold(ctx context.Context, entry postoffice.QuarantineEntry, raw []byte, limit int64) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Wrote = true
		tx.Queue("SELECT FROM saipost_counters WHERE name = 'dropped' FOR UPDATE")
		tx.Queue("INSERT INTO saipost_quarantine (id, cost, entry, raw) VALUES ($1, $2, $3, coalesce($4::bytea, '')) ON CONFLICT DO NOTHING",
			entry.ID[:], store.HeldCost(int64(len(line)+1+len(raw))), line, raw)
		tx.Queue(`WITH dropped AS (DELETE FROM saipost_quarantine WHERE id <> $1 AND n <= (
				SELECT max(n) FROM (SELECT n, sum(cost) OVER (ORDER BY n DESC) AS total FROM saipost_quarantine) newest WHERE total > $2::int8) RETURNING 1)
			UPDATE saipost_counters SET count = count + (SELECT count(*) FROM dropped) WHERE name = 'dropped'`, entry.ID[:], limit)
		return nil
	})
}

func (s *pgStore) Held(ctx context.Context) (ids []envelope.Hash, held postoffice.Held, err error) {
	var id []byte
	var cost int64
	err = s.read(ctx, func(b *pgx.Batch) {
		each(b.Queue("SELECT id, cost FROM saipost_quarantine ORDER BY n"), func() {
			ids, held.Entries, held.Bytes = append(ids, hashOf(id)), held.Entries+1, held.Bytes+cost
		}, &id, &cost)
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
	if len(ids) == 0 {
		return nil
	}
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue("DELETE FROM saipost_quarantine WHERE id = ANY($1)", column(ids, bytesOf))
		return nil
	})
}
