package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *pgStore) TrustClock(ctx context.Context, reading store.Reading) error {
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue("UPDATE saipost_counters SET count = $1, at = $2 WHERE name = 'clock'",
			reading.Mail, seconds(reading.At))
		return nil
	})
}

func (s *pgStore) TrustedClock(ctx context.Context) (reading store.Reading, err error) {
	var at int64
	err = s.read(ctx, func(b *pgx.Batch) {
		one(b.Queue("SELECT count, at FROM saipost_counters WHERE name = 'clock'"), &reading.Mail, &at)
	})
	reading.At = timeOf(at)
	return reading, err
}

func (s *pgStore) StartSweeping(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue(`INSERT INTO saipost_counters (name, count) VALUES ('sweeps', 1)
			ON CONFLICT (name) DO UPDATE SET count = 1`)
		return nil
	})
}

func (s *pgStore) SweepsItself(ctx context.Context) (sweeps bool, err error) {
	err = s.read(ctx, func(b *pgx.Batch) {
		one(b.Queue("SELECT count > 0 FROM saipost_counters WHERE name = 'sweeps'"), &sweeps)
	})
	return sweeps, err
}
