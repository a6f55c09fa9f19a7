package pg

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// reader is a store.Reader that remembers each row that it has read. What was read ahead costs no round trip.
type reader struct {
	send postgres.Send
	err  error // of the first read that failed

	rows       map[envelope.Hash]*row // nil for an id that no message has
	sent       map[keyOf][]store.Sent
	parts      map[envelope.Hash][]*row
	settings   map[string]store.Settings
	statements *int64
}

func readerOf(send postgres.Send) reader {
	return reader{
		send:     send,
		rows:     map[envelope.Hash]*row{},
		sent:     map[keyOf][]store.Sent{},
		parts:    map[envelope.Hash][]*row{},
		settings: map[string]store.Settings{},
	}
}

// reader reads outside any transaction.
func (s *pgStore) reader(ctx context.Context) *reader {
	return new(readerOf(func(ask func(*pgx.Batch)) error { return s.db.Read(ctx, ask) }))
}

func (s *pgStore) View(ctx context.Context, read func(store.Reader) error) error {
	r := s.reader(ctx)
	err := read(r)
	return cmp.Or(r.err, err)
}

// fetch makes one round trip, unless one has failed.
func (r *reader) fetch(ask func(*pgx.Batch)) {
	if r.err == nil {
		r.err = r.send(ask)
	}
}

// keep remembers a row, and returns the one copy of it that the transaction changes.
func (r *reader) keep(found *row) *row {
	if r.rows[found.ID] == nil {
		r.rows[found.ID] = found
	}
	return r.rows[found.ID]
}

func (r *reader) askRows(b *pgx.Batch, ids ...envelope.Hash) {
	for _, id := range ids {
		r.rows[id] = nil
	}
	byID(b, ids, func(found *row) { r.keep(found) })
}

func (r *reader) row(id envelope.Hash) *row {
	if _, asked := r.rows[id]; !asked {
		r.fetch(func(b *pgx.Batch) { r.askRows(b, id) })
	}
	return r.rows[id]
}

func (r *reader) Message(id envelope.Hash) (store.Message, bool) {
	found := r.row(id)
	if found == nil {
		return store.Message{}, false
	}
	return found.Message, true
}

// askParts names both seats, so that nobody else can attach anything to a message.
func (r *reader) askParts(b *pgx.Batch, m store.Message) {
	r.parts[m.ID] = nil
	query := b.Queue("SELECT "+rowColumns+` FROM saipost_messages m
		WHERE state = 4 AND ref = $1 AND (sender || ' ' || seat) = $2 ORDER BY ordinal LIMIT $3`,
		m.ID.String(), m.From+" "+m.To, store.MaxParts)
	eachRow(query, func(part *row) { r.parts[m.ID] = append(r.parts[m.ID], r.keep(part)) })
}

func (r *reader) Parts(m store.Message) (parts []store.Message) {
	if _, asked := r.parts[m.ID]; !asked {
		r.fetch(func(b *pgx.Batch) { r.askParts(b, m) })
	}
	for _, part := range r.parts[m.ID] {
		if part.State() != postoffice.Expired {
			parts = append(parts, part.Message)
		}
	}
	return parts
}

func (r *reader) askSent(b *pgx.Batch, keys ...keyOf) {
	for _, k := range keys {
		r.sent[k] = nil
	}
	underKeys(b, keys, func(k keyOf, sent store.Sent) { r.sent[k] = append(r.sent[k], sent) })
}

func (r *reader) SentUnder(from string, key envelope.Hash) []store.Sent {
	k := keyOf{from, key}
	if _, asked := r.sent[k]; !asked {
		r.fetch(func(b *pgx.Batch) { r.askSent(b, k) })
	}
	return r.sent[k]
}

func (r *reader) askStatementCount(b *pgx.Batch) {
	r.statements = new(int64)
	one(b.Queue("SELECT coalesce(max(n), 0) FROM saipost_statements"), r.statements)
}

func (r *reader) StatementCount() int64 {
	if r.statements == nil {
		r.fetch(r.askStatementCount)
	}
	if r.err != nil {
		return 0
	}
	return *r.statements
}

func (r *reader) Settings(seat string) (store.Settings, error) {
	settings, asked := r.settings[seat]
	if asked {
		return settings, nil
	}
	encoded := []byte("{}")
	r.fetch(func(b *pgx.Batch) {
		one(b.Queue("SELECT settings FROM saipost_settings WHERE seat = $1", seat), &encoded)
	})
	if err := cmp.Or(r.err, json.Unmarshal(encoded, &settings)); err != nil {
		return store.Settings{}, err
	}
	r.settings[seat] = settings
	return settings, nil
}

func (r *reader) Opens(seat string) (opens store.Meter) {
	r.fetch(func(b *pgx.Batch) {
		one(b.Queue("SELECT opens_from, opens FROM saipost_seats WHERE name = $1", seat), &opens.Start, &opens.Count)
	})
	return opens
}
