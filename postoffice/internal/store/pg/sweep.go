package pg

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Erase has nothing to do: a body is deleted by the transaction that expires it.
func (*pgStore) Erase(context.Context) []error { return nil }

// underTTL is the rows that their receiver's TTL can end. Those that may end otherwise have a deadline.
const underTTL = "expired_at = 0 AND kept_until = 0"

// sweep is one pass over the seats that may have mail due.
type sweep struct {
	pg *pgStore
	store.Sweep
	tally store.Tally
}

// since is the latest receipt time of mail that has outlived a seat's TTL.
func (w *sweep) since(name string) int64 { return w.At.Add(-w.TTLs[name]).Unix() }

// seats returns them in a random order, so that sweeps which run together start at different ones.
func (w *sweep) seats(ctx context.Context) (names []string, err error) {
	var name string
	err = w.pg.db.Read(ctx, func(b *pgx.Batch) {
		all := slices.Collect(maps.Keys(w.TTLs))
		each(b.Queue(`SELECT name FROM unnest($1::text[], $2::int8[]) s (name, since)
			WHERE (SELECT min(received_at) FROM saipost_messages WHERE seat = name AND `+underTTL+`) <= since
			OR (SELECT min(deadline) FROM saipost_messages WHERE seat = name AND deadline <> 0) <= $3`,
			all, column(all, w.since), w.At.Unix()),
			func() { names = append(names, name) }, &name)
	})
	if err == nil && len(names) > 0 { // so that the tally can list the oldest first
		err = w.pg.number(ctx)
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names, err
}

// The queries for the mail of a seat that may be due, by its receiver's TTL and by its own deadline. Their last column
// says that the other has given the row. A page takes all that share its last time, so that the next can start after that.
const (
	pastTTL = `SELECT id, received_at, false FROM saipost_messages WHERE seat = $1 AND ` + underTTL + `
		AND received_at > $2 AND received_at <= $3 ORDER BY received_at FETCH FIRST ($4::int8) ROWS WITH TIES`
	pastDeadline = `SELECT id, deadline, ` + underTTL + ` AND received_at <= $5 FROM saipost_messages WHERE seat = $1
		AND deadline <> 0 AND deadline > $2 AND deadline <= $3 ORDER BY deadline FETCH FIRST ($4::int8) ROWS WITH TIES`
)

// Sweep first passes over the seats that another transaction holds, which may be another sweep's,
// and then waits for them.
func (s *pgStore) Sweep(ctx context.Context, asked store.Sweep) (store.Tally, error) {
	w := &sweep{pg: s, Sweep: asked}
	names, err := w.seats(ctx)
	if err != nil {
		return w.tally, err
	}
	for _, how := range []string{skipping, waiting} {
		var held []string
		for _, name := range names {
			err := w.seat(ctx, name, how, pastTTL, w.since(name), pageRows)
			if err == nil {
				err = w.seat(ctx, name, how, pastDeadline, w.At.Unix(), pageRows, w.since(name))
			}
			if errors.Is(err, errHeld) {
				held = append(held, name)
			} else if err != nil {
				return w.tally, err
			}
		}
		names = held
	}
	return w.tally, nil
}

var errHeld = errors.New("another transaction holds the seat")

// seat has each message judged that a query offers, a commit's worth at a time. The indexes only say where to look.
func (w *sweep) seat(ctx context.Context, name, how, query string, bounds ...any) error {
	for after, count := int64(math.MinInt64), pageRows; count >= pageRows; {
		var ids []envelope.Hash
		var id envelope.Hash
		var given bool
		count = 0
		err := w.pg.db.Read(ctx, func(b *pgx.Batch) {
			each(b.Queue(query, append([]any{name, after}, bounds...)...), func() {
				count++
				if !given {
					ids = append(ids, id)
				}
			}, &id, &after, &given)
		})
		if err != nil {
			return err
		}
		for turn := range slices.Chunk(ids, store.TombstonesPerCommit) {
			due, err := w.expire(ctx, name, how, turn)
			if err != nil {
				return err
			}
			for _, r := range due {
				w.tally.Add(r)
			}
		}
	}
	return nil
}

// expire makes one commit, unless this is a dry run.
func (w *sweep) expire(ctx context.Context, name, how string, ids []envelope.Hash) (due []store.Row, err error) {
	if w.DryRun {
		return w.judge(w.pg.reader(ctx), ids)
	}
	var held bool
	err = w.pg.db.Write(ctx, func(tx *postgres.Tx) (err error) {
		rows := writerOf(tx)
		rows.seats.lock(tx, []string{name}, how)
		due, err = w.judge(&rows.reader, ids)
		held = rows.seats[name] == nil
		if err != nil || held {
			return err
		}
		for _, r := range due {
			if err := rows.SetExpired(r.Message, store.TimedOut); err != nil {
				return err
			}
		}
		return rows.flush()
	})
	if err == nil && held {
		return nil, errHeld
	}
	return due, err
}

// judge reads candidates, and the messages that their parts refer to, in one round trip. It returns those that are due.
func (w *sweep) judge(r *reader, ids []envelope.Hash) (due []store.Row, err error) {
	r.fetch(func(b *pgx.Batch) {
		r.askRows(b, ids...)
		wholes := b.Queue("SELECT "+rowColumns+` FROM saipost_messages m WHERE id IN (
			SELECT decode(substr(ref, 8), 'hex') FROM saipost_messages
			WHERE id = ANY($1) AND state + 0 = 4 AND ref ~ '^sha256:[0-9a-f]{64}$')`, column(ids, bytesOf))
		eachRow(wholes, func(whole *row) { r.keep(whole) })
	})
	for _, id := range ids {
		candidate := r.rows[id]
		if candidate == nil {
			continue
		}
		whole, refers := candidate.Referent()
		if refers && candidate.state() == livePart && r.rows[whole] == nil {
			r.rows[whole] = nil // it was asked for, and is not there
		}
		m, isDue := w.Judge(r, candidate.Message)
		if !isDue {
			continue
		}
		number := candidate.number
		if number < 0 { // it has no place in the whole office yet, and so comes after all that have
			number = math.MaxInt64
		}
		due = append(due, store.Row{Ordinal: number, Message: m})
	}
	return due, r.err
}

func (s *pgStore) TrustClock(ctx context.Context, reading store.Reading) error {
	return s.db.Exec(ctx, "UPDATE saipost_counters SET count = $1, at = $2 WHERE name = 'clock'",
		reading.Mail, seconds(reading.At))
}

func (s *pgStore) TrustedClock(ctx context.Context) (reading store.Reading, err error) {
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		one(b.Queue("SELECT count, at FROM saipost_counters WHERE name = 'clock'"), &reading.Mail, &reading.At)
	})
	return reading, err
}

func (s *pgStore) StartSweeping(ctx context.Context) error {
	return s.db.Exec(ctx, `INSERT INTO saipost_counters (name, count) VALUES ('sweeps', 1)
		ON CONFLICT (name) DO UPDATE SET count = 1`)
}

func (s *pgStore) SweepsItself(ctx context.Context) (sweeps bool, err error) {
	err = s.db.Scan(ctx, "SELECT EXISTS (SELECT FROM saipost_counters WHERE name = 'sweeps' AND count > 0)", &sweeps)
	return sweeps, err
}
