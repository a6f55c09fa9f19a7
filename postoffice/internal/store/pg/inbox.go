package pg

import (
	"context"
	"math"
	"sort"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// numberedPerCommit bounds the rows that one transaction gives their place in the whole office.
const numberedPerCommit = 4096

// inbox is the SQL that reads one inbox, whose name is $1.
type inbox struct{ rows, place, highWater, size string }

func inboxNamed(name string) inbox {
	if name == store.Everyone {
		return inbox{"$1 = ''", "n", "office_high_water", "(SELECT count FROM saipost_counters WHERE name = 'numbered')"}
	}
	return inbox{"seat = $1", "ordinal", "high_water", "(SELECT size FROM saipost_seats WHERE name = $1)"}
}

// at selects from the row at a place. It takes the next row of each state, in order, or a plan for an empty
// table would walk the whole inbox.
func (x inbox) at(columns, place string) string {
	return "SELECT " + columns + " FROM unnest('{1,2,3,4,5}'::int8[]) wanted, LATERAL (SELECT * FROM saipost_messages WHERE " +
		x.rows + " AND state = wanted AND " + x.place + " >= " + place + " ORDER BY " + x.place + " LIMIT 1) m WHERE " + x.place + " = " + place
}

// These spell the indexes of tiers as 0006-teams.sql does, or no plan would use them.
const (
	marked    = "starts_with(topic, 'saipost.urgent.')"
	inAnyTier = "state = 1 AND (kind = 'WARNING' OR " + marked + ")"
)

// between selects the rows of a span that lie between two places.
func (x inbox) between(b *pgx.Batch, span store.Span, after, before int64) *pgx.QueuedQuery {
	stretch := x.rows + " AND " + x.place + " > $3 AND " + x.place + " < $4 ORDER BY " + x.place + " LIMIT $5"
	if span.Tier != postoffice.OrdinaryTier {
		return b.Queue("SELECT "+rowColumns+" FROM saipost_messages m WHERE "+inAnyTier+" AND "+marked+" = $2 AND "+stretch,
			span.Inbox, span.Tier == postoffice.UrgentTier, after, before, span.Limit)
	}
	return b.Queue("SELECT "+rowColumns+" FROM unnest($2::int8[]) wanted, "+
		"LATERAL (SELECT * FROM saipost_messages WHERE state = wanted AND "+stretch+") m ORDER BY m."+x.place+" LIMIT $5",
		span.Inbox, statesOf[span.State], after, before, span.Limit)
}

func (s *pgStore) Inbox(ctx context.Context, span store.Span) (rows store.Rows, err error) {
	x, after, before := inboxNamed(span.Inbox), span.After, int64(math.MaxInt64)
	if span.Inbox == store.Everyone {
		err = s.number(ctx)
	}
	if err == nil && !span.Since.IsZero() {
		var older int64
		older, err = s.receivedBefore(ctx, span)
		after = max(after, older)
	}
	if err != nil {
		return rows, err
	}
	if span.Before > 0 {
		before = span.Before
	}
	if end := after + int64(span.Limit) + 1; span.State == postoffice.AnyState && end > after { // there are no gaps
		before = min(before, end)
	}
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		b.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		one(b.Queue(x.at(x.place+", id", x.size), span.Inbox), &rows.Last.Ordinal, &rows.Last.ID)
		one(b.Queue(x.at(x.place+", id", "$2"), span.Inbox, span.After), &rows.From.Ordinal, &rows.From.ID)
		eachRow(x.between(b, span, after, before), func(r *row) {
			if span.Inbox == store.Everyone {
				r.ordinal = r.number
			}
			rows.Rows = append(rows.Rows, store.Row{Ordinal: r.ordinal, Message: r.Message})
		})
		b.Queue("COMMIT")
	})
	return rows, err
}

// receivedBefore returns how many rows at the start of an inbox were all received before span.Since.
func (s *pgStore) receivedBefore(ctx context.Context, span store.Span) (older int64, err error) {
	x := inboxNamed(span.Inbox)
	err = s.db.Use(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		var size int64
		err := conn.QueryRow(ctx, "SELECT coalesce("+x.size+", 0) WHERE $1::text IS NOT NULL", span.Inbox).Scan(&size)
		older = int64(sort.Search(int(size), func(i int) bool {
			var highWater int64
			if err == nil {
				err = conn.QueryRow(ctx, "SELECT coalesce(("+x.at(x.highWater, "$2")+"), 0)", span.Inbox, i+1).Scan(&highWater)
			}
			return !timeOf(highWater).Before(span.Since)
		}))
		return err
	})
	return older, err
}

const unnumbered = `SELECT m.* FROM unnest('{1,2,3,4,5}'::int8[]) wanted,
	LATERAL (SELECT id, n, received_at FROM saipost_messages WHERE state = wanted AND n < 0 ORDER BY n LIMIT $1) m ORDER BY n LIMIT $1`

// number gives all mail that has committed its place in the whole office. Mail that commits
// later gets a later place, however early it arrived, so a cursor over all inboxes misses nothing.
func (s *pgStore) number(ctx context.Context) error {
	var waiting bool
	err := s.db.Read(ctx, func(b *pgx.Batch) { one(b.Queue("SELECT EXISTS ("+unnumbered+")", 1), &waiting) })
	for waiting && err == nil {
		err = s.db.Write(ctx, func(tx *postgres.Tx) error {
			// Places that a failover loses are given again, and a cursor from before is then checked as any other.
			tx.Wrote = true
			tx.Queue("SET LOCAL synchronous_commit = off")
			tx.Queue("SELECT FROM saipost_counters WHERE name = 'numbered' FOR UPDATE")
			one(tx.Queue(`WITH next AS (
					SELECT id, c.count + row_number() OVER arrival AS n, greatest(c.at, max(received_at) OVER arrival) AS high_water
					FROM (`+unnumbered+`) u, saipost_counters c WHERE c.name = 'numbered' WINDOW arrival AS (ORDER BY u.n)),
				placed AS (UPDATE saipost_messages m SET n = next.n, office_high_water = next.high_water FROM next WHERE m.id = next.id)
				UPDATE saipost_counters SET (count, at) = (SELECT greatest(count, max(n)), greatest(at, max(high_water)) FROM next)
				WHERE name = 'numbered' RETURNING (SELECT count(*) FROM next) = $1`, numberedPerCommit), &waiting)
			return nil
		})
	}
	return err
}

func (s *pgStore) Counts(ctx context.Context, name string) (counts store.Counts, err error) {
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		one(b.Queue("SELECT coalesce(sum(unread), 0)::int8, coalesce(sum(read), 0)::int8, coalesce(sum(expired), 0)::int8 FROM saipost_seats WHERE "+
			whose(name, "name"), name), &counts.Unread, &counts.Read, &counts.Expired)
	})
	return counts, err
}

// whose is the condition that a column names the inbox $1.
func whose(inbox, column string) string {
	if inbox == store.Everyone {
		return "$1 = ''"
	}
	return column + " = $1"
}
