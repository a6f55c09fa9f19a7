package pg

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const legacyColumns = "seat, id, subject, source, received_at"

// eachLegacy reads a query that starts with legacyColumns. Any further columns go into more.
func eachLegacy(q *pgx.QueuedQuery, found func(store.Legacy), more ...any) {
	var name string
	var id, subject, source []byte
	var received int64
	each(q, func() {
		found(store.Legacy{Seat: name, ID: hashOf(id), Subject: hashOf(subject), Source: hashOf(source), ReceivedAt: timeOf(received)})
	}, append([]any{&name, &id, &subject, &source, &received}, more...)...)
}

func (s *pgStore) Adopt(
	ctx context.Context, entry store.Legacy, sealed []byte, replace bool,
) (first store.Legacy, repeat bool, err error) {
	err = s.db.Write(ctx, func(tx *postgres.Tx) error {
		makeSeats(&tx.Batch, []string{entry.Seat})
		locked{}.lock(tx, []string{entry.Seat}, waiting)
		tx.Wrote = true
		first, repeat = entry, false
		eachLegacy(tx.Queue("SELECT "+legacyColumns+" FROM saipost_legacies WHERE (seat, id) = ($1, $2)", entry.Seat, entry.ID[:]), func(l store.Legacy) { first, repeat = l, true })
		tx.Queue("INSERT INTO saipost_legacies VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (seat, id) DO UPDATE SET digest = $6, sealed = $7 WHERE $8",
			entry.Seat, entry.ID[:], entry.Subject[:], entry.Source[:], seconds(entry.ReceivedAt), bytesOf(envelope.HashOf(sealed)), sealed, replace)
		return nil
	})
	return first, repeat, err
}

func (s *pgStore) Adopted(ctx context.Context, seat string, subject envelope.Hash) ([]store.Legacy, error) {
	entries, last := []store.Legacy{}, bytesOf(subject)
	if subject == (envelope.Hash{}) {
		last = bytes.Repeat([]byte{0xff}, len(subject))
	}
	afterID := []byte{}
	err := s.readPages(ctx, func(b *pgx.Batch, count *int) {
		eachLegacy(b.Queue("SELECT "+legacyColumns+" FROM saipost_legacies WHERE seat = $1 AND (subject, id) > ($2, $3) AND subject <= $4 ORDER BY subject, id LIMIT $5",
			seat, bytesOf(subject), afterID, last, pageRows), func(l store.Legacy) {
			entries, subject, afterID = append(entries, l), l.Subject, l.ID[:]
			*count++
		})
	})
	return entries, err
}

func (s *pgStore) Account(
	ctx context.Context, seat string, id envelope.Hash,
) (entry store.Legacy, sealed []byte, err error) {
	var digest []byte
	err = s.read(ctx, func(b *pgx.Batch) {
		eachLegacy(b.Queue("SELECT "+legacyColumns+", digest, sealed FROM saipost_legacies WHERE (seat, id) = ($1, $2)", seat, id[:]), func(l store.Legacy) { entry = l }, &digest, &sealed)
	})
	switch {
	case err != nil:
		return entry, nil, err
	case digest == nil:
		return entry, nil, store.NotAdopted(seat, id)
	}
	return entry, sealed, entry.CheckSealed(sealed, hashOf(digest))
}
