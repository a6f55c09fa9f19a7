package pgstore

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// tombstonesPerCommit keeps a sweep from holding a seat for long.
const tombstonesPerCommit = 512

func (s *pgStore) Keep(ctx context.Context, id envelope.Hash, until, _ time.Time) (store.Message, error) {
	return s.withMessage(ctx, id, func(tx *postgres.Tx, to *seat, rows []*row) error {
		if err := rows[0].CheckLive(); err != nil || !until.After(rows[0].KeptUntil) {
			return err
		}
		to.edit(tx, rows, func(r *row) bool {
			later := until.After(r.KeptUntil)
			if later {
				r.KeptUntil = until
			}
			return later
		})
		return nil
	})
}

func (s *pgStore) Recall(ctx context.Context, id envelope.Hash, now time.Time) error {
	_, err := s.withMessage(ctx, id, func(tx *postgres.Tx, to *seat, rows []*row) error {
		to.edit(tx, rows, func(r *row) bool {
			live := r.State() != postoffice.Expired
			if live {
				r.Message = r.Buried(now, now)
			}
			return live
		})
		return nil
	})
	return err
}

// Erase has nothing to do: a body is deleted by the transaction that expires it.
func (*pgStore) Erase(context.Context) []error { return nil }

// mayBeDue is the rows of the seat s.name, whose TTL ended at s.since, that may be due at $3. The indexes only say where to look.
const mayBeDue = `SELECT id, ordinal FROM saipost_messages WHERE seat = s.name AND expired_at = 0 AND kept_until = 0 AND received_at <= s.since
	UNION ALL SELECT id, ordinal FROM saipost_messages WHERE seat = s.name AND deadline <> 0 AND deadline <= $3`

// sweep is one pass over the seats that may have mail due.
type sweep struct {
	*pgStore
	ttls store.TTLs
	at   time.Time

	tally  store.Tally
	oldest []*row
}

func (w *sweep) ask(b *pgx.Batch, names []string, query string) *pgx.QueuedQuery {
	return b.Queue("WITH s AS (SELECT * FROM unnest($1::text[], $2::int8[]) s (name, since)) "+query,
		names, column(names, func(name string) int64 { return w.at.Add(-w.ttls[name]).Unix() }), w.at.Unix())
}

// seats returns them in a random order, so that sweeps which run together start at different ones.
func (w *sweep) seats(ctx context.Context) (names []string, err error) {
	var name string
	err = w.read(ctx, func(b *pgx.Batch) {
		each(w.ask(b, slices.Collect(maps.Keys(w.ttls)), "SELECT name FROM s, LATERAL ("+mayBeDue+" LIMIT 1) due"), func() { names = append(names, name) }, &name)
	})
	if err == nil && len(names) > 0 { // so that the tally can list the oldest first
		err = w.number(ctx)
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names, err
}

func (w *sweep) candidates(ctx context.Context, name string) (ids []envelope.Hash, err error) {
	var id []byte
	err = w.read(ctx, func(b *pgx.Batch) {
		each(w.ask(b, []string{name}, "SELECT id FROM s, LATERAL ("+mayBeDue+") due ORDER BY ordinal"), func() { ids = append(ids, hashOf(id)) }, &id)
	})
	return slices.Compact(ids), err
}

// judge queues the reading of candidates. What it returns gives, once that has run, those that are due, each with its time.
func (w *sweep) judge(b *pgx.Batch, ids []envelope.Hash) func() map[*row]time.Time {
	var rows []*row
	wholes := map[string]store.Message{}
	byID(b, ids, func(r *row) { rows = append(rows, r) })
	eachRow(b.Queue("SELECT "+rowColumns+` FROM saipost_messages m WHERE id IN (
		SELECT decode(substr(ref, 8), 'hex') FROM saipost_messages WHERE id = ANY($1) AND state + 0 = 4 AND ref ~ '^sha256:[0-9a-f]{64}$')`, column(ids, bytesOf)), func(r *row) {
		wholes[r.ID.String()] = r.Message
	})
	return func() map[*row]time.Time {
		due := map[*row]time.Time{}
		for _, r := range rows {
			if at := r.ExpiryBeside(wholes[string(r.Ref)], w.ttls[r.To]); r.State() != postoffice.Expired && !at.After(w.at) {
				due[r] = at
			}
		}
		return due
	}
}

func (w *sweep) count(due map[*row]time.Time) {
	for r := range due {
		if w.tally.Add(r.Message); !r.IsPart() {
			w.oldest = append(w.oldest, r)
		}
	}
	slices.SortFunc(w.oldest, func(a, b *row) int { return cmp.Compare(uint64(a.number), uint64(b.number)) }) // the unnumbered last
	w.oldest = w.oldest[:len(w.tally.First)]
	w.tally.First = column(w.oldest, func(r *row) store.Message { return r.Message })
}

func (s *pgStore) Due(ctx context.Context, ttls store.TTLs, at time.Time) (store.Tally, error) {
	w := &sweep{pgStore: s, ttls: ttls, at: at}
	names, err := w.seats(ctx)
	for i := 0; i < len(names) && err == nil; i++ {
		var ids []envelope.Hash
		ids, err = w.candidates(ctx, names[i])
		for turn := range slices.Chunk(ids, tombstonesPerCommit) {
			var due func() map[*row]time.Time
			if err = cmp.Or(err, s.read(ctx, func(b *pgx.Batch) { due = w.judge(b, turn) })); err != nil {
				break
			}
			w.count(due())
		}
	}
	return w.tally, err
}

// Expire first passes over the seats that another transaction holds, which may be another sweep's, and then waits for them.
func (s *pgStore) Expire(ctx context.Context, ttls store.TTLs, now time.Time) (store.Tally, error) {
	w := &sweep{pgStore: s, ttls: ttls, at: now}
	names, err := w.seats(ctx)
	for _, how := range []string{skipping, waiting} {
		names = slices.DeleteFunc(names, func(name string) (done bool) {
			if err == nil {
				done, err = w.expireSeat(ctx, name, how)
			}
			return done
		})
	}
	return w.tally, err
}

func (w *sweep) expireSeat(ctx context.Context, name, how string) (done bool, err error) {
	ids, err := w.candidates(ctx, name)
	for turn := range slices.Chunk(ids, tombstonesPerCommit) {
		var due map[*row]time.Time
		err = cmp.Or(err, w.db.Write(ctx, func(tx *postgres.Tx) error {
			seats := locked{}
			seats.lock(tx, []string{name}, how)
			judged := w.judge(&tx.Batch, turn)
			if err := tx.Send(); err != nil || seats[name] == nil {
				due = nil
				return err
			}
			due = judged()
			seats[name].edit(tx, slices.Collect(maps.Keys(due)), func(r *row) bool { r.Message = r.Buried(due[r], w.at); return true })
			seats.save(tx)
			return nil
		}))
		if err != nil || due == nil {
			return false, err
		}
		w.count(due)
	}
	return err == nil, err
}

func (s *pgStore) TrustClock(ctx context.Context, reading store.Reading) error {
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		tx.Queue("UPDATE saipost_counters SET count = $1, at = $2 WHERE name = 'clock'", reading.Mail, seconds(reading.At))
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
