package pg

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// The values of the column state.
const (
	unread int64 = iota + 1
	read
	expired
	livePart
	expiredPart
)

var statesOf = map[postoffice.State][]int64{
	postoffice.Unread: {unread}, postoffice.Read: {read}, postoffice.Expired: {expired},
	postoffice.AnyState: {unread, read, expired, livePart, expiredPart},
}

type row struct {
	store.Carried   // with its container and key only if this transaction has added it
	number, ordinal int64
	highWater       int64
	thread          envelope.Hash // its thread's first message
	place           int64
}

func (r *row) state() int64 {
	switch state := r.State(); {
	case r.IsPart() && state == postoffice.Expired:
		return expiredPart
	case r.IsPart():
		return livePart
	default:
		return statesOf[state][0]
	}
}

func (r *row) deadline() int64 {
	if deadlines := r.Deadlines(); len(deadlines) > 0 {
		return slices.MinFunc(deadlines, time.Time.Compare).Unix()
	}
	return 0
}

const rowColumns = `m.n, m.ordinal, m.high_water, m.thread, m.place, m.id, m.from_key, m.to_key,
	m.seat, m.sender, m.kind, m.topic, m.ttl, m.ref, m.size, m.imported, m.life,
	m.created, m.received_at, m.opened_at, m.kept_until, m.expired_at, m.audited_at`

func bytesOf(h envelope.Hash) []byte { return h[:] }

// eachRow reads a query that starts with rowColumns. Any further columns go into more.
func eachRow(q *pgx.QueuedQuery, found func(*row), more ...any) {
	var r row
	var created int64
	each(q, func() {
		r.Created = time.Unix(created, 0).UTC()
		if r.place == 0 {
			r.thread = r.ID
		}
		found(new(r))
	}, append([]any{
		&r.number, &r.ordinal, &r.highWater, &r.thread, &r.place, &r.ID, &r.FromKey, &r.ToKey,
		&r.To, &r.From, (*string)(&r.Kind), &r.Topic, (*string)(&r.TTL), (*string)(&r.Ref), &r.Size, &r.Imported, &r.Life,
		&created, &r.ReceivedAt, &r.OpenedAt, &r.KeptUntil, &r.ExpiredAt, &r.AuditedAt,
	}, more...)...)
}

func byID(b *pgx.Batch, ids []envelope.Hash, found func(*row)) {
	eachRow(b.Queue("SELECT "+rowColumns+" FROM saipost_messages m WHERE id = ANY($1)", column(ids, bytesOf)), found)
}

var arrivingRows = zipped(`int8 int8 int8 int8 int8 int8 int8 int8 bool
	bytea bytea bytea bytea text text text text text text`)

// insert writes new rows as they arrived. A state that they were loaded with follows by update.
func insert(tx *postgres.Tx, rows []*row) {
	number := func(field func(*row) int64) []int64 { return column(rows, field) }
	text := func(field func(*row) string) []string { return column(rows, field) }
	hash := func(field func(*row) []byte) [][]byte { return column(rows, field) }
	tx.Queue(`INSERT INTO saipost_messages (n, ordinal, high_water, created, received_at, deadline, place, size, state,
			imported, id, thread, from_key, to_key, seat, sender, kind, topic, ttl, ref)
		SELECT nextval('saipost_arrivals') - 9223372036854775807, * FROM `+arrivingRows+` u`,
		number(func(r *row) int64 { return r.ordinal }),
		number(func(r *row) int64 { return r.highWater }),
		number(func(r *row) int64 { return r.Created.Unix() }),
		number(func(r *row) int64 { return seconds(r.ReceivedAt) }),
		number((*row).deadline),
		number(func(r *row) int64 { return r.place }),
		number(func(r *row) int64 { return int64(r.Size) }),
		number((*row).state),
		column(rows, func(r *row) bool { return r.Imported }),
		hash(func(r *row) []byte { return r.ID[:] }),
		hash(func(r *row) []byte { return r.thread[:min(r.place, 1)*int64(len(r.thread))] }),
		hash(func(r *row) []byte { return r.FromKey[:] }),
		hash(func(r *row) []byte { return r.ToKey[:] }),
		text(func(r *row) string { return r.To }),
		text(func(r *row) string { return r.From }),
		text(func(r *row) string { return string(r.Kind) }),
		text(func(r *row) string { return r.Topic }),
		text(func(r *row) string { return string(r.TTL) }),
		text(func(r *row) string { return string(r.Ref) }))
}

// update writes what has happened to rows, and deletes the bodies of those that have expired.
func update(tx *postgres.Tx, rows []*row) {
	if len(rows) == 0 {
		return
	}
	at := func(field func(*row) time.Time) []int64 {
		return column(rows, func(r *row) int64 { return seconds(field(r)) })
	}
	tx.Queue(`WITH changed AS (
			UPDATE saipost_messages m SET (state, deadline, life, opened_at, kept_until, expired_at, audited_at) =
				(u.state, u.deadline, u.life, u.opened, u.kept, u.expired, u.audited)
			FROM unnest($1::bytea[], $2::int8[], $3::int8[], $4::int8[], $5::int8[], $6::int8[], $7::int8[], $8::int8[])
				u (id, state, deadline, life, opened, kept, expired, audited)
			WHERE m.id = u.id RETURNING m.seat, m.ordinal, m.expired_at)
		DELETE FROM saipost_bodies b USING changed c
		WHERE c.expired_at <> 0 AND (b.seat, b.ordinal) = (c.seat, c.ordinal)`,
		column(rows, func(r *row) []byte { return r.ID[:] }),
		column(rows, (*row).state),
		column(rows, (*row).deadline),
		column(rows, func(r *row) int64 { return r.Life }),
		at(func(r *row) time.Time { return r.OpenedAt }),
		at(func(r *row) time.Time { return r.KeptUntil }),
		at(func(r *row) time.Time { return r.ExpiredAt }),
		at(func(r *row) time.Time { return r.AuditedAt }))
}
