package pgledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/promotion/ledger"
)

// A page ends after this many commits, or with the one that passes this many bytes.
const (
	pageCommits = 1000
	pageBytes   = 8 << 20
)

// Head takes a part from each table, so that it matches no index if they disagree.
func (t tables) Head() (head logstore.Mark, err error) {
	err = t.db.Scan(context.Background(), `
		SELECT (SELECT coalesce(max(number), 0) FROM saipost_ledger_commits), chain
		FROM saipost_ledger_head`, &head.Commit, &head.Chain)
	return head, err
}

// Since reads within its barrier's transaction,
// or a failover between the two could pass off a lost commit as replicated.
func (t tables) Since(commit int64) (page logstore.Page, err error) {
	err = t.db.Write(context.Background(), func(tx *postgres.Tx) error {
		queuePage(&tx.Batch, commit, &page)
		return nil
	})
	return page, err
}

// queuePage asks in one statement, so that the head and the commits are of one moment.
func queuePage(batch *pgx.Batch, after int64, page *logstore.Page) {
	batch.Queue(`
		SELECT 'head', number, chain, NULL::bytea FROM saipost_ledger_head
		UNION ALL SELECT 'start', number, chain, NULL FROM saipost_ledger_commits WHERE number = $1
		UNION ALL SELECT 'next', number, chain, events FROM (
			SELECT *, sum(octet_length(events)) OVER (ORDER BY number) - octet_length(events) AS before
			FROM (SELECT * FROM saipost_ledger_commits WHERE number > $1 ORDER BY number LIMIT $2) AS following
		) AS sized WHERE before < $3`, after, pageCommits, pageBytes).Query(func(rows pgx.Rows) error {
		*page = logstore.Page{}
		var kind string
		var c logstore.Commit
		_, err := pgx.ForEachRow(rows, []any{&kind, &c.Commit, &c.Chain, &c.Events}, func() error {
			switch kind {
			case "head":
				page.Head = c.Mark
			case "start":
				page.Start = c.Mark
			default:
				page.Commits = append(page.Commits, c)
			}
			return nil
		})
		slices.SortFunc(page.Commits, func(a, b logstore.Commit) int { return cmp.Compare(a.Commit, b.Commit) })
		return err
	})
}

func (t tables) Body(owner derived.Key, asOf logstore.Mark) (found logstore.Fetched, err error) {
	err = t.db.Read(context.Background(), func(b *pgx.Batch) { queueBody(b, owner, asOf, &found) })
	return found, err
}

func queueBody(batch *pgx.Batch, owner derived.Key, asOf logstore.Mark, found *logstore.Fetched) {
	query := batch.Queue(`
		SELECT (SELECT body FROM saipost_ledger_contents WHERE owner = $1),
			erased_at > $2 OR NOT EXISTS (SELECT FROM saipost_ledger_commits WHERE number = $2 AND chain = $3)
		FROM saipost_ledger_head`, []byte(owner), asOf.Commit, asOf.Chain)
	query.QueryRow(func(row pgx.Row) error { return row.Scan(&found.Body, &found.Outdated) })
}

// locked reads on the connection that holds the head's lock, so that a writer needs no second one for it.
type locked struct {
	tx *postgres.Tx
	// failed is the database's own error, as opposed to any that the ledger makes of it.
	failed error
}

func (l *locked) send() error {
	if l.failed == nil {
		l.failed = l.tx.Send()
	}
	if l.failed != nil {
		return refusal.DatabaseUnavailable.New("the database failed during a write")
	}
	return nil
}

func (l *locked) Since(commit int64) (page logstore.Page, err error) {
	queuePage(&l.tx.Batch, commit, &page)
	err = l.send()
	return page, err
}

func (l *locked) Body(owner derived.Key, asOf logstore.Mark) (found logstore.Fetched, err error) {
	queueBody(&l.tx.Batch, owner, asOf, &found)
	err = l.send()
	return found, err
}

func (t tables) Append(next func(logstore.Source) (*ledger.Change, error)) error {
	called := false
	return t.db.Write(context.Background(), func(tx *postgres.Tx) error {
		if called {
			return refusal.DatabaseUnavailable.New("the database ended a write to break a deadlock")
		}
		called = true
		tx.Queue("SELECT FROM saipost_ledger_head FOR UPDATE")
		source := &locked{tx: tx}
		change, err := next(source)
		switch {
		case source.failed != nil:
			return source.failed
		case err != nil:
			return postgres.Own{Err: err}
		case change != nil:
			queueChange(tx, change)
		}
		return nil
	})
}

func queueChange(tx *postgres.Tx, c *ledger.Change) {
	tx.Wrote = true
	tx.Queue("INSERT INTO saipost_ledger_commits (number, chain, events) VALUES ($1, $2, $3)",
		c.Mark.Commit, c.Chain, c.Events)
	tx.Queue("UPDATE saipost_ledger_head SET number = $1, chain = $2", c.Mark.Commit, c.Chain)
	var owners, bodies, released [][]byte
	for owner, body := range c.Held {
		owners, bodies = append(owners, []byte(owner)), append(bodies, body)
	}
	if owners != nil {
		tx.Queue(`
			INSERT INTO saipost_ledger_contents (owner, body) SELECT * FROM unnest($1::bytea[], $2::bytea[])
			ON CONFLICT (owner) DO UPDATE SET body = excluded.body`, owners, bodies)
	}
	for _, v := range c.Vectors {
		queueVector(tx, v)
	}
	for _, owner := range c.Released {
		released = append(released, []byte(owner))
	}
	if released != nil {
		tx.Queue("DELETE FROM saipost_ledger_contents WHERE owner = ANY($1)", released)
		tx.Queue("DELETE FROM saipost_ledger_vectors WHERE owner = ANY($1)", released)
		tx.Queue("UPDATE saipost_ledger_head SET erased_at = number")
	}
}
