package pg

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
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

// Erase has nothing to do: a body is deleted by the transaction that expires it.
func (*pgStore) Erase(context.Context) []error { return nil }

// underTTL is the rows that their receiver's TTL can end. Those that may end otherwise have a deadline.
const underTTL = "expired_at = 0 AND kept_until = 0"

// sweep is one pass over the seats that may have mail due.
type sweep struct {
	*pgStore
	ttls store.TTLs
	at   time.Time

	tally  store.Tally
	oldest []*row
}

// since is the latest receipt time of mail that has outlived a seat's TTL.
func (w *sweep) since(name string) int64 { return w.at.Add(-w.ttls[name]).Unix() }

// seats returns them in a random order, so that sweeps which run together start at different ones.
func (w *sweep) seats(ctx context.Context) (names []string, err error) {
	var name string
	err = w.read(ctx, func(b *pgx.Batch) {
		all := slices.Collect(maps.Keys(w.ttls))
		each(b.Queue(`SELECT name FROM unnest($1::text[], $2::int8[]) s (name, since)
			WHERE (SELECT min(received_at) FROM saipost_messages WHERE seat = name AND `+underTTL+`) <= since
			OR (SELECT min(deadline) FROM saipost_messages WHERE seat = name AND deadline <> 0) <= $3`, all, column(all, w.since), w.at.Unix()),
			func() { names = append(names, name) }, &name)
	})
	if err == nil && len(names) > 0 { // so that the tally can list the oldest first
		err = w.number(ctx)
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names, err
}

// candidates gives each of a seat's messages that may be due once, a commit's worth at a time. The indexes only say where to look.
func (w *sweep) candidates(ctx context.Context, name string) iter.Seq2[[]envelope.Hash, error] {
	// A page takes all that share its last time, so that the next can start after that.
	const page = " FETCH FIRST ($4::int8) ROWS WITH TIES"
	since := w.since(name)
	return func(yield func([]envelope.Hash, error) bool) {
		for _, ask := range []func(b *pgx.Batch, after int64) *pgx.QueuedQuery{
			func(b *pgx.Batch, after int64) *pgx.QueuedQuery {
				return b.Queue("SELECT id, received_at, false FROM saipost_messages WHERE seat = $1 AND "+underTTL+
					" AND received_at > $2 AND received_at <= $3 ORDER BY received_at"+page, name, after, since, pageRows)
			},
			func(b *pgx.Batch, after int64) *pgx.QueuedQuery {
				return b.Queue("SELECT id, deadline, "+underTTL+" AND received_at <= $5 FROM saipost_messages WHERE seat = $1 AND deadline <> 0"+
					" AND deadline > $2 AND deadline <= $3 ORDER BY deadline"+page, name, after, w.at.Unix(), pageRows, since)
			},
		} {
			for after, count := int64(math.MinInt64), pageRows; count >= pageRows; {
				var ids []envelope.Hash
				var id []byte
				var given bool
				count = 0
				if err := w.read(ctx, func(b *pgx.Batch) {
					each(ask(b, after), func() {
						if count++; !given {
							ids = append(ids, hashOf(id))
						}
					}, &id, &after, &given)
				}); err != nil {
					yield(nil, err)
					return
				}
				for turn := range slices.Chunk(ids, tombstonesPerCommit) {
					if !yield(turn, nil) {
						return
					}
				}
			}
		}
	}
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
	if err != nil {
		return w.tally, err
	}
	for _, name := range names {
		for turn, err := range w.candidates(ctx, name) {
			var due func() map[*row]time.Time
			if err == nil {
				err = s.read(ctx, func(b *pgx.Batch) { due = w.judge(b, turn) })
			}
			if err != nil {
				return w.tally, err
			}
			w.count(due())
		}
	}
	return w.tally, nil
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
	for turn, err := range w.candidates(ctx, name) {
		if err != nil {
			return false, err
		}
		var due map[*row]time.Time
		err = w.db.Write(ctx, func(tx *postgres.Tx) error {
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
		})
		if err != nil || due == nil {
			return false, err
		}
		w.count(due)
	}
	return true, nil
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
