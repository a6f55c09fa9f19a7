package pg

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func (s *pgStore) row(ctx context.Context, id envelope.Hash) (found *row, err error) {
	err = s.db.Read(ctx, func(b *pgx.Batch) { byID(b, []envelope.Hash{id}, func(r *row) { found = r }) })
	if err == nil && found == nil {
		err = store.Unknown(id)
	}
	return found, err
}

func (s *pgStore) Find(ctx context.Context, prefix envelope.Prefix) (found []store.Message, err error) {
	first := prefix.Bytes()
	last := append(bytes.Clone(first), bytes.Repeat([]byte{0xff}, len(envelope.Hash{}))...)
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		query := b.Queue("SELECT "+rowColumns+" FROM saipost_messages m WHERE id BETWEEN $1 AND $2", first, last)
		eachRow(query, func(r *row) {
			if prefix.Matches(r.ID) {
				found = append(found, r.Message)
			}
		})
	})
	return found, err
}

func (s *pgStore) Thread(ctx context.Context, id envelope.Hash, after int64, limit int) (rows []store.Row, err error) {
	r, err := s.row(ctx, id)
	if err != nil {
		return nil, err
	}
	add := func(r *row) {
		if len(rows) < limit {
			rows = append(rows, store.Row{Ordinal: max(r.place, 1), Message: r.Message})
		}
	}
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		if after == 0 {
			byID(b, []envelope.Hash{r.thread}, add)
		}
		eachRow(b.Queue("SELECT "+rowColumns+` FROM saipost_messages m
			WHERE thread = $1 AND place <> 0 AND place > $2 ORDER BY place LIMIT $3`, r.thread[:], after, limit), add)
	})
	return rows, err
}

func (s *pgStore) Body(ctx context.Context, id envelope.Hash) (container []byte, err error) {
	refused := store.Unknown(id)
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		query := b.Queue("SELECT "+rowColumns+`, b.container
			FROM saipost_messages m LEFT JOIN saipost_bodies b USING (seat, ordinal) WHERE id = $1`, id[:])
		eachRow(query, func(r *row) { refused = r.CheckLive() }, &container)
	})
	if err != nil || refused != nil {
		return nil, cmp.Or(err, refused)
	}
	return container, store.CheckBody(id, container)
}

func (s *pgStore) Audits(
	ctx context.Context, inbox string, limit int,
) (latest []postoffice.Audit, total int64, err error) {
	latest = []postoffice.Audit{}
	var audit postoffice.Audit
	var reason []byte
	before := int64(math.MaxInt64)
	err = s.readPages(ctx, func(b *pgx.Batch, count *int) {
		page := " FROM saipost_audits WHERE " + whose(inbox, "seat") + " AND n < $2 ORDER BY n DESC LIMIT $3"
		if wanted := limit - len(latest); wanted > 0 {
			each(b.Queue("SELECT seat, message, at, reason"+page, inbox, before, min(wanted, pageRows)), func() {
				audit.Reason = string(reason)
				latest = append(latest, audit)
			}, &audit.Seat, &audit.ID, &audit.At, &reason)
		}
		counted := b.Queue("SELECT count(*), coalesce(min(n), 0) FROM (SELECT n"+page+") page", inbox, before, pageRows)
		each(counted, func() { total += int64(*count) }, count, &before)
	})
	return latest, total, err
}

func underKeys(b *pgx.Batch, keys []keyOf, found func(keyOf, store.Sent)) {
	var key, content envelope.Hash
	query := b.Queue("SELECT "+rowColumns+`, k.key, k.content FROM unnest($1::text[], $2::bytea[]) u (sender, key)
		JOIN saipost_send_keys k USING (sender, key) JOIN saipost_messages m ON m.id = k.message ORDER BY k.seat`,
		column(keys, func(k keyOf) string { return k.sender }),
		column(keys, func(k keyOf) []byte { return k.key[:] }))
	eachRow(query, func(r *row) {
		found(keyOf{r.From, key}, store.Sent{Message: r.Message, Content: content})
	}, &key, &content)
}

// SentUnder waits for replication, as its answer tells a sender that it need not send again.
func (s *pgStore) SentUnder(ctx context.Context, from string, key envelope.Hash) (sent []store.Sent, err error) {
	err = s.readReplicated(ctx, func(b *pgx.Batch) {
		sent = nil
		underKeys(b, []keyOf{{from, key}}, func(_ keyOf, one store.Sent) { sent = append(sent, one) })
	}, func() bool { return len(sent) > 0 })
	return sent, err
}

func (s *pgStore) SendKeys(ctx context.Context) (map[envelope.Hash]store.SendKey, error) {
	keys := map[envelope.Hash]store.SendKey{}
	var sender, to string
	var id envelope.Hash
	var key store.SendKey
	return keys, s.readPages(ctx, func(b *pgx.Batch, count *int) {
		query := b.Queue(`SELECT sender, key, seat, message, content FROM saipost_send_keys
			WHERE (sender, key, seat) > ($1, $2, $3) ORDER BY sender, key, seat LIMIT $4`, sender, bytesOf(key.Key), to, pageRows)
		each(query, func() {
			keys[id] = key
			*count++
		}, &sender, &key.Key, &to, &id, &key.Content)
	})
}
