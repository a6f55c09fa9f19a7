package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/damage"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Audit counts each seat's rows again, and mends the counts, which are all that is derived here.
func (s *pgStore) Audit(ctx context.Context, _ bool) (audit store.Audit, err error) {
	var names []string
	var name string
	err = s.read(ctx, func(b *pgx.Batch) {
		each(b.Queue("SELECT name FROM saipost_seats ORDER BY name"), func() { names = append(names, name) }, &name)
	})
	for i := 0; i < len(names) && err == nil; i++ {
		err = s.auditSeat(ctx, names[i], &audit)
	}
	return audit, err
}

// auditSeat reads one snapshot, so that mail goes on flowing.
func (s *pgStore) auditSeat(ctx context.Context, name string, audit *store.Audit) error {
	var size, rows, strays int64
	var off store.Totals // by how much the counts are wrong
	err := s.read(ctx, func(b *pgx.Batch) {
		one(b.Queue(`SELECT s.size, m.rows, m.unread - s.unread, m.read - s.read, m.expired - s.expired, m.bytes - s.bytes,
				(SELECT count(*) FROM (SELECT ordinal FROM saipost_bodies WHERE seat = $1
					EXCEPT SELECT ordinal FROM saipost_messages WHERE seat = $1 AND state = ANY('{1,2,4}')) stray)
			FROM saipost_seats s, LATERAL (
				SELECT count(DISTINCT ordinal) AS rows, count(*) FILTER (WHERE state = 1) AS unread, count(*) FILTER (WHERE state = 2) AS read,
					count(*) FILTER (WHERE state = 3) AS expired, coalesce(sum(size) FILTER (WHERE expired_at = 0), 0)::int8 AS bytes
				FROM saipost_messages WHERE seat = $1) m
			WHERE s.name = $1`, name), &size, &rows, &off.Unread, &off.Read, &off.Expired, &off.Bytes, &strays)
	})
	const hint = "Something other than Saipost has changed the database. Restore it from a backup."
	if rows != size {
		audit.Problems = append(audit.Problems, refusal.JournalDamaged.New("the inbox of %s has %d of its %d rows", name, rows, size).WithHint(hint))
	}
	if strays > 0 {
		audit.Problems = append(audit.Problems, refusal.BundleInvalid.New("%d bodies in the inbox of %s belong to no live message", strays, name).WithHint(hint))
	}
	if err != nil || off == (store.Totals{}) {
		return err
	}
	audit.Rebuilt = true
	return s.withSeat(ctx, name, func(tx *postgres.Tx, row *seat) error {
		one(tx.Queue(`SELECT count(*) FILTER (WHERE state = 1), count(*) FILTER (WHERE state = 2), count(*) FILTER (WHERE state = 3),
			coalesce(sum(size) FILTER (WHERE expired_at = 0), 0)::int8 FROM saipost_messages WHERE seat = $1`, name), &row.Unread, &row.Read, &row.Expired, &row.Bytes)
		return tx.Send()
	})
}

// Repair has nothing to do: the database's files are PostgreSQL's to mend.
func (*pgStore) Repair(context.Context, damage.Shelf) error { return nil }

func (*pgStore) Damage() error { return nil }

func (s *pgStore) Health(ctx context.Context) error { return s.db.Barrier(ctx) }
