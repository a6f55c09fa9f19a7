package pg

import (
	"bytes"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
)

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
