package pg

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// seat is a row of saipost_seats.
type seat struct {
	name  string
	place pgtype.TID // which stays while it is locked
	store.Totals
	size, highWater int64
	sends, opens    store.Meter
	changed         shares // since it was locked or saved
}

// count adds m to the seat's counts, or with -1 takes it out.
func (s *seat) count(m store.Message, sign int64) {
	s.Count(m, sign)
	if s.changed == nil {
		s.changed = shares{}
	}
	s.changed.count(shareOf{m.From, m.To}, m, sign)
}

// locked is the seats that a transaction holds, by name.
type locked map[string]*seat

const (
	waiting  = ""
	skipping = " SKIP LOCKED"
)

// lock takes those of the seats that have a row. What is queued after it sees all that their last holders committed.
func (l locked) lock(tx *postgres.Tx, names []string, how string) {
	var s seat
	query := tx.Queue(`SELECT ctid, name, size, unread, read, expired, bytes, high_water,
		sends_from, sends, opens_from, opens
		FROM saipost_seats WHERE name = ANY($1) ORDER BY name FOR UPDATE`+how, names)
	each(query, func() { l[s.name] = new(s) },
		&s.place, &s.name, &s.size, &s.Unread, &s.Read, &s.Expired, &s.Bytes, &s.highWater,
		&s.sends.Start, &s.sends.Count, &s.opens.Start, &s.opens.Count)
}

// makeSeats gives a row to each seat that has none. It does not wait for one that is locked.
func makeSeats(b *pgx.Batch, names []string) {
	b.Queue(`INSERT INTO saipost_seats (name) SELECT name FROM unnest($1::text[]) u (name)
		WHERE NOT EXISTS (SELECT FROM saipost_seats s WHERE s.name = u.name) ORDER BY name ON CONFLICT DO NOTHING`, names)
}

var savedSeats = zipped("tid int8 int8 int8 int8 int8 int8 int8 int8 int8 int8")

func (l locked) save(tx *postgres.Tx) {
	if len(l) == 0 {
		return
	}
	seats := slices.Collect(maps.Values(l))
	number := func(field func(*seat) int64) []int64 { return column(seats, field) }
	changed := shares{}
	for _, s := range seats {
		maps.Copy(changed, s.changed)
		s.changed = nil
	}
	changed.add(tx)
	tx.Wrote = true
	tx.Queue(`UPDATE saipost_seats s
		SET (size, unread, read, expired, bytes, high_water, sends_from, sends, opens_from, opens) =
			(a, b, c, d, e, f, g, h, i, j)
		FROM `+savedSeats+` u (place, a, b, c, d, e, f, g, h, i, j) WHERE s.ctid = u.place`,
		column(seats, func(s *seat) pgtype.TID { return s.place }),
		number(func(s *seat) int64 { return s.size }),
		number(func(s *seat) int64 { return s.Unread }),
		number(func(s *seat) int64 { return s.Read }),
		number(func(s *seat) int64 { return s.Expired }),
		number(func(s *seat) int64 { return s.Bytes }),
		number(func(s *seat) int64 { return s.highWater }),
		number(func(s *seat) int64 { return seconds(s.sends.Start) }),
		number(func(s *seat) int64 { return s.sends.Count }),
		number(func(s *seat) int64 { return seconds(s.opens.Start) }),
		number(func(s *seat) int64 { return s.opens.Count }))
}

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
	s.read(b.Queue(`SELECT sender, seat, unread, bytes, evidence, covers FROM saipost_shares
			WHERE (sender, seat) IN (SELECT * FROM unnest($1::text[], $2::text[]))
		UNION ALL SELECT sender, '', sum(unread)::int8, sum(bytes)::int8, sum(evidence)::int8, sum(covers)::int8
			FROM saipost_shares WHERE sender = ANY($1) GROUP BY sender`, senders, inboxes))
}

func (s shares) read(query *pgx.QueuedQuery) {
	var of shareOf
	var share store.Share
	each(query, func() { s[of] = share },
		&of.sender, &of.inbox, &share.Unread, &share.Bytes, &share.Evidence, &share.Covers)
}

// add queues these changes.
func (s shares) add(tx *postgres.Tx) {
	if len(s) == 0 {
		return
	}
	keys := slices.Collect(maps.Keys(s))
	tx.Queue(`INSERT INTO saipost_shares AS s
		SELECT * FROM unnest($1::text[], $2::text[], $3::int8[], $4::int8[], $5::int8[], $6::int8[])
		ON CONFLICT (sender, seat) DO UPDATE SET (unread, bytes, evidence, covers) =
			(s.unread + excluded.unread, s.bytes + excluded.bytes, s.evidence + excluded.evidence,
			s.covers + excluded.covers)`,
		column(keys, func(of shareOf) string { return of.sender }),
		column(keys, func(of shareOf) string { return of.inbox }),
		column(keys, func(of shareOf) int64 { return s[of].Unread }),
		column(keys, func(of shareOf) int64 { return s[of].Bytes }),
		column(keys, func(of shareOf) int64 { return s[of].Evidence }),
		column(keys, func(of shareOf) int64 { return s[of].Covers }))
}
