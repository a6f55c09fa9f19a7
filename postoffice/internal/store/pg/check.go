package pg

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Check counts each seat's rows and the quarantine's again, and rebuilds the counts, which are all that is derived here.
func (s *pgStore) Check(ctx context.Context, _ bool) (checked store.Checked, err error) {
	var names []string
	var name string
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		each(b.Queue("SELECT name FROM saipost_seats ORDER BY name"), func() { names = append(names, name) }, &name)
	})
	for i := 0; i < len(names) && err == nil; i++ {
		err = s.checkSeat(ctx, names[i], &checked)
	}
	if err == nil {
		err = s.recount(ctx, &checked, recountHeld)
	}
	return checked, err
}

// A correction adds what a count was found to lack. That stays the same while mail goes on flowing.
type correction func(*postgres.Tx)

// recount has count read one snapshot, and makes the correction that it returns, if any. If another check has
// corrected anything since, it counts again.
func (s *pgStore) recount(
	ctx context.Context, checked *store.Checked, count func(postgres.Send) (correction, error),
) error {
	for {
		var corrections int64
		var correct correction
		err := s.db.Snapshot(ctx, func(send postgres.Send) error {
			err := send(func(b *pgx.Batch) {
				one(b.Queue("SELECT count FROM saipost_counters WHERE name = 'corrections'"), &corrections)
			})
			if err == nil {
				correct, err = count(send)
			}
			return err
		})
		if err != nil || correct == nil {
			return err
		}
		var first bool
		err = s.db.Write(ctx, func(tx *postgres.Tx) error {
			first = false
			one(tx.Queue("UPDATE saipost_counters SET count = count + 1 WHERE name = 'corrections' AND count = $1 RETURNING true", corrections), &first)
			if err := tx.Send(); err != nil || !first {
				return err
			}
			correct(tx)
			return nil
		})
		checked.Rebuilt = true
		if err != nil || first {
			return err
		}
	}
}

func (s *pgStore) checkSeat(ctx context.Context, name string, checked *store.Checked) error {
	var size, rows, strays int64
	err := s.recount(ctx, checked, func(send postgres.Send) (correction, error) {
		var off store.Totals
		rows, strays = 0, 0
		err := send(func(b *pgx.Batch) {
			one(b.Queue("SELECT size, -unread, -read, -expired, -bytes FROM saipost_seats WHERE name = $1", name), &size, &off.Unread, &off.Read, &off.Expired, &off.Bytes)
		})
		// The first and the last page have no outer end, so that they find a row that is out of place.
		for after, last := int64(math.MinInt64), int64(0); after < math.MaxInt64 && err == nil; after = last {
			last += pageRows
			if last >= size {
				last = math.MaxInt64
			}
			err = send(func(b *pgx.Batch) {
				one(b.Queue(`WITH m AS (SELECT page.* FROM unnest('{1,2,3,4,5}'::int8[]) wanted, LATERAL (SELECT ordinal, state, size, expired_at FROM saipost_messages
						WHERE seat = $1 AND state = wanted AND ordinal > $2 AND ordinal <= $3 ORDER BY ordinal) page)
					SELECT $4 + count(DISTINCT ordinal), $5 + count(*) FILTER (WHERE state = 1), $6 + count(*) FILTER (WHERE state = 2), $7 + count(*) FILTER (WHERE state = 3),
						$8 + coalesce(sum(size) FILTER (WHERE expired_at = 0), 0)::int8,
						$9 + (SELECT count(*) FROM (SELECT ordinal FROM saipost_bodies WHERE seat = $1 AND ordinal > $2 AND ordinal <= $3
							EXCEPT SELECT ordinal FROM m WHERE state = ANY('{1,2,4}')) stray)
					FROM m`, name, after, last, rows, off.Unread, off.Read, off.Expired, off.Bytes, strays), &rows, &off.Unread, &off.Read, &off.Expired, &off.Bytes, &strays)
			})
		}
		if err != nil {
			return nil, err
		}
		lacking, err := recountShares(send, name, size)
		if off == (store.Totals{}) && len(lacking) == 0 {
			return nil, err
		}
		return func(tx *postgres.Tx) {
			tx.Queue("UPDATE saipost_seats SET (unread, read, expired, bytes) = (unread + $2, read + $3, expired + $4, bytes + $5) WHERE name = $1", name, off.Unread, off.Read, off.Expired, off.Bytes)
			lacking.add(tx) // under the seat's lock, which that took
		}, err
	})
	if err != nil {
		return err
	}
	const hint = "Something other than Saipost has changed the database. Restore it from a backup."
	if rows != size {
		checked.Problems = append(checked.Problems, refusal.JournalDamaged.New("the inbox of %s has %d of its %d rows", name, rows, size).WithHint(hint))
	}
	if strays > 0 {
		checked.Problems = append(checked.Problems, refusal.BundleInvalid.New("%d bodies in the inbox of %s belong to no live message", strays, name).WithHint(hint))
	}
	return nil
}

func recountHeld(send postgres.Send) (correction, error) {
	var total int64
	_, held, err := listHeld(send)
	if err == nil {
		err = send(func(b *pgx.Batch) { one(b.Queue("SELECT count FROM saipost_counters WHERE name = 'held'"), &total) })
	}
	if err != nil || held.Bytes == total {
		return nil, err
	}
	return func(tx *postgres.Tx) {
		tx.Queue("UPDATE saipost_counters SET count = count + $1 WHERE name = 'held'", held.Bytes-total)
	}, nil
}

// Repair has nothing to do: the database's files are PostgreSQL's to repair.
func (*pgStore) Repair(context.Context, repair.Folder) error { return nil }

func (*pgStore) Damage() error { return nil }

func (s *pgStore) Health(ctx context.Context) error { return s.db.Barrier(ctx) }

// Scrub has nothing to read: the server looks after its own files.
func (*pgStore) Scrub(context.Context) error { return nil }
