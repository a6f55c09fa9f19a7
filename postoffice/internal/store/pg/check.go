package pg

import (
	"context"
	"maps"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Check counts each seat's rows and the quarantine's again, and rebuilds the counts, which are all that is derived here.
func (s *pgStore) Check(ctx context.Context, _ bool) (checked store.Checked, err error) {
	var names []string
	err = s.db.Scan(ctx, "SELECT ARRAY(SELECT name FROM saipost_seats ORDER BY name)", &names)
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

const (
	onPage     = "seat = $1 AND ordinal > $2 AND ordinal <= $3"
	rowsOfPage = "SELECT " + rowColumns + ` FROM unnest('{1,2,3,4,5}'::int8[]) wanted,
		LATERAL (SELECT * FROM saipost_messages WHERE state = wanted AND ` + onPage + " ORDER BY ordinal) m"
)

func (s *pgStore) checkSeat(ctx context.Context, name string, checked *store.Checked) error {
	var size, rows, strays int64
	err := s.recount(ctx, checked, func(send postgres.Send) (correction, error) {
		// These start as minus the stored counts, and so end as what those lack.
		off, lacking := store.Totals{}, shares{}
		rows, strays = 0, 0
		err := send(func(b *pgx.Batch) {
			one(b.Queue("SELECT size, -unread, -read, -expired, -bytes FROM saipost_seats WHERE name = $1", name),
				&size, &off.Unread, &off.Read, &off.Expired, &off.Bytes)
			lacking.read(b.Queue(`SELECT sender, seat, -unread, -bytes, -evidence, -covers
				FROM saipost_shares WHERE seat = $1`, name))
		})
		// The first and the last page have no outer end, so that they find a row that is out of place.
		for after, last := int64(math.MinInt64), int64(0); after < math.MaxInt64 && err == nil; after = last {
			last += pageRows
			if last >= size {
				last = math.MaxInt64
			}
			var body int64
			live := map[int64]bool{} // by ordinal
			err = send(func(b *pgx.Batch) {
				eachRow(b.Queue(rowsOfPage, name, after, last), func(r *row) {
					off.Count(r.Message, +1)
					lacking.count(shareOf{r.From, name}, r.Message, +1)
					live[r.ordinal] = r.State() != postoffice.Expired
				})
				each(b.Queue("SELECT ordinal FROM saipost_bodies WHERE "+onPage, name, after, last), func() {
					if !live[body] {
						strays++
					}
				}, &body)
			})
			rows += int64(len(live))
		}
		maps.DeleteFunc(lacking, func(_ shareOf, share store.Share) bool { return share == store.Share{} })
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
