package pg

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// shareOf names a sender's share of an inbox, or of that of store.Everyone, which has no row.
type shareOf struct{ sender, inbox string }

// shares are rows of saipost_shares, or changes to them.
type shares map[shareOf]store.Share

func (s shares) count(of shareOf, m store.Message, sign int64) {
	share := s[of]
	share.Count(m, sign)
	s[of] = share
}

// lookUp queues the reading of all that the messages are judged by. A sender's sum grows only under its own lock.
func (s shares) lookUp(b *pgx.Batch, messages []*store.Carried) {
	senders := column(messages, func(m *store.Carried) string { return m.From })
	inboxes := column(messages, func(m *store.Carried) string { return m.To })
	s.read(b.Queue(`SELECT sender, seat, unread, bytes, evidence FROM saipost_shares
			WHERE (sender, seat) IN (SELECT * FROM unnest($1::text[], $2::text[]))
		UNION ALL SELECT sender, '', sum(unread)::int8, sum(bytes)::int8, sum(evidence)::int8 FROM saipost_shares
			WHERE sender = ANY($1) GROUP BY sender`, senders, inboxes))
}

func (s shares) read(query *pgx.QueuedQuery) {
	var of shareOf
	var share store.Share
	each(query, func() { s[of] = share }, &of.sender, &of.inbox, &share.Unread, &share.Bytes, &share.Evidence)
}

// add queues these changes.
func (s shares) add(tx *postgres.Tx) {
	if len(s) == 0 {
		return
	}
	keys := slices.Collect(maps.Keys(s))
	tx.Queue(`INSERT INTO saipost_shares AS s
		SELECT * FROM unnest($1::text[], $2::text[], $3::int8[], $4::int8[], $5::int8[])
		ON CONFLICT (sender, seat) DO UPDATE SET (unread, bytes, evidence) =
			(s.unread + excluded.unread, s.bytes + excluded.bytes, s.evidence + excluded.evidence)`,
		column(keys, func(of shareOf) string { return of.sender }),
		column(keys, func(of shareOf) string { return of.inbox }),
		column(keys, func(of shareOf) int64 { return s[of].Unread }),
		column(keys, func(of shareOf) int64 { return s[of].Bytes }),
		column(keys, func(of shareOf) int64 { return s[of].Evidence }))
}

// recountShares returns what the shares of an inbox lack, by a count of its live rows.
func recountShares(send postgres.Send, inbox string, size int64) (shares, error) {
	lacking := shares{}
	err := send(func(b *pgx.Batch) {
		lacking.read(b.Queue("SELECT sender, seat, -unread, -bytes, -evidence FROM saipost_shares WHERE seat = $1", inbox))
	})
	for after := int64(0); after < size && err == nil; after += pageRows {
		err = send(func(b *pgx.Batch) {
			query := b.Queue("SELECT "+rowColumns+` FROM unnest('{1,2,4}'::int8[]) wanted,
				LATERAL (SELECT * FROM saipost_messages
				WHERE seat = $1 AND state = wanted AND ordinal > $2 AND ordinal <= $3 ORDER BY ordinal) m`,
				inbox, after, after+pageRows)
			eachRow(query, func(r *row) { lacking.count(shareOf{r.From, inbox}, r.Message, +1) })
		})
	}
	maps.DeleteFunc(lacking, func(_ shareOf, share store.Share) bool { return share == store.Share{} })
	return lacking, err
}
