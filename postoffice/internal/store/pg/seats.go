package pg

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Statements waits for the replication of any that it returns, as an office acknowledges what its roster has already.
func (s *pgStore) Statements(ctx context.Context, count int64) (statements []roster.Statement, err error) {
	var text, signature []byte
	err = s.readReplicated(ctx, func(b *pgx.Batch) {
		statements = nil
		s.roster.demand(b)
		each(b.Queue("SELECT text, signature FROM saipost_statements WHERE n > $1 ORDER BY n", count), func() {
			statements = append(statements, roster.Statement{Text: text, Signature: signature})
		}, &text, &signature)
	}, func() bool { return len(statements) > 0 })
	if err != nil {
		return nil, err
	}
	if len(statements) > 0 {
		s.roster.note(count+int64(len(statements)), signature)
	}
	return statements, nil
}

func (s *pgStore) AppendStatement(ctx context.Context, count int64, statement roster.Statement) error {
	var added bool
	err := s.db.Write(ctx, func(tx *postgres.Tx) error {
		added = false
		tx.Queue("LOCK TABLE saipost_statements IN EXCLUSIVE MODE") // so that no mail that was judged without it commits after it
		one(tx.Queue(`INSERT INTO saipost_statements SELECT $1::int8 + 1, $2, $3 WHERE $1 = (SELECT coalesce(max(n), 0) FROM saipost_statements)
			ON CONFLICT DO NOTHING RETURNING true`, count, []byte(statement.Text), statement.Signature), &added)
		return nil
	})
	if err == nil && !added {
		return store.ErrStale
	} else if err == nil {
		s.spread(map[string]int64{rosterNews: count + 1})
	}
	return err
}

func (s *pgStore) Note(ctx context.Context, what store.Activity, now time.Time) {
	if last, _ := s.noted.Swap(what, now); last != now {
		_ = s.db.Read(ctx, func(b *pgx.Batch) { // it is advisory, so it does not wait for the disk either
			b.Queue(hasty)
			b.Queue("INSERT INTO saipost_activity VALUES ($1, $2) ON CONFLICT (what) DO UPDATE SET at = $2", string(what), seconds(now))
		})
	}
}

// hasty lets the batch that it is in commit without waiting for the disk or a standby.
const hasty = "SELECT set_config('synchronous_commit', 'off', true)"

func (s *pgStore) LastNoted(ctx context.Context, what store.Activity) (at time.Time) {
	_ = s.db.Read(ctx, func(b *pgx.Batch) { one(b.Queue("SELECT at FROM saipost_activity WHERE what = $1", string(what)), &at) }) // unknown reads as never
	return at
}

// Challenges returns the list of used login challenges that all daemons of db share.
func Challenges(db *postgres.DB) store.Challenges {
	return func(ctx context.Context, nonce string, expires time.Time) (first bool, err error) {
		err = db.Read(ctx, func(b *pgx.Batch) {
			b.Queue(hasty) // so that mail can be read while a standby is down
			b.Queue("DELETE FROM saipost_challenges WHERE nonce IN (SELECT nonce FROM saipost_challenges WHERE expires < extract(epoch FROM now())::int8 - $1 ORDER BY expires LIMIT 8 FOR UPDATE SKIP LOCKED)",
				int64(store.ChallengeMemory.Seconds()))
			one(b.Queue("INSERT INTO saipost_challenges VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true", nonce, expires.Unix()), &first)
		})
		return first, err
	}
}

// lastRead is the newest statement that a daemon has read, and so keeps in its roster.
//
// A restore, or a failover to a standby that lagged, can take it from the database. Its number is then given to
// another, such as a revocation, which a daemon that only asks for later numbers would never hear of.
type lastRead struct {
	mu        sync.Mutex
	n         int64
	signature []byte
}

func (l *lastRead) note(n int64, signature []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n > l.n {
		l.n, l.signature = n, signature
	}
}

// demand queues a query that fails the batch unless the database still has the statement.
func (l *lastRead) demand(b *pgx.Batch) {
	l.mu.Lock()
	n, signature := l.n, l.signature
	l.mu.Unlock()
	b.Queue("SELECT (SELECT signature FROM saipost_statements WHERE n = $1)", n).QueryRow(func(row pgx.Row) error {
		var stored []byte
		err := row.Scan(&stored)
		if err != nil || bytes.Equal(stored, signature) {
			return err
		}
		return refusal.DatabaseUnavailable.
			New("the database has lost a change of the seats that this daemon saw, as in a restore or a failover").
			WithHint("Restart the daemon. Then read `saipost seat list`, and repeat each change that is missing.")
	})
}
