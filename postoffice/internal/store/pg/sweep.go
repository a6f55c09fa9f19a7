package pg

import (
	"context"
	"errors"
	"iter"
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
	err = w.pg.read(ctx, func(b *pgx.Batch) {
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

// candidates gives each of a seat's messages that may be due once, a commit's worth at a time. The indexes
// only say where to look.
func (w *sweep) candidates(ctx context.Context, name string) iter.Seq2[[]envelope.Hash, error] {
	// A page takes all that share its last time, so that the next can start after that.
	const page = " FETCH FIRST ($4::int8) ROWS WITH TIES"
	since := w.since(name)
	return func(yield func([]envelope.Hash, error) bool) {
		for _, ask := range []func(b *pgx.Batch, after int64) *pgx.QueuedQuery{
			func(b *pgx.Batch, after int64) *pgx.QueuedQuery {
				return b.Queue("SELECT id, received_at, false FROM saipost_messages WHERE seat = $1 AND "+underTTL+
					" AND received_at > $2 AND received_at <= $3 ORDER BY received_at"+page,
					name, after, since, pageRows)
			},
			func(b *pgx.Batch, after int64) *pgx.QueuedQuery {
				return b.Queue("SELECT id, deadline, "+underTTL+" AND received_at <= $5 FROM saipost_messages"+
					" WHERE seat = $1 AND deadline <> 0 AND deadline > $2 AND deadline <= $3 ORDER BY deadline"+page,
					name, after, w.At.Unix(), pageRows, since)
			},
		} {
			for after, count := int64(math.MinInt64), pageRows; count >= pageRows; {
				var ids []envelope.Hash
				var id []byte
				var given bool
				count = 0
				if err := w.pg.read(ctx, func(b *pgx.Batch) {
					each(ask(b, after), func() {
						count++
						if !given {
							ids = append(ids, hashOf(id))
						}
					}, &id, &after, &given)
				}); err != nil {
					yield(nil, err)
					return
				}
				for turn := range slices.Chunk(ids, store.TombstonesPerCommit) {
					if !yield(turn, nil) {
						return
					}
				}
			}
		}
	}
}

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
			err := w.seat(ctx, name, how)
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

func (w *sweep) seat(ctx context.Context, name, how string) error {
	for turn, err := range w.candidates(ctx, name) {
		if err != nil {
			return err
		}
		var due []store.Row
		if w.DryRun {
			due, err = w.judge(w.pg.reader(ctx), turn)
		} else {
			due, err = w.expire(ctx, name, how, turn)
		}
		if err != nil {
			return err
		}
		for _, r := range due {
			w.tally.Add(r)
		}
	}
	return nil
}

// expire makes one commit.
func (w *sweep) expire(ctx context.Context, name, how string, ids []envelope.Hash) (due []store.Row, err error) {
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
