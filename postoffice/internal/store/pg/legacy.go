package pg

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const legacyColumns = "seat, id, subject, source, received_at"

// eachLegacy reads a query that starts with legacyColumns. Any further columns go into more.
func eachLegacy(q *pgx.QueuedQuery, found func(store.Legacy), more ...any) {
	var l store.Legacy
	each(q, func() { found(l) }, append([]any{&l.Seat, &l.ID, &l.Subject, &l.Source, &l.ReceivedAt}, more...)...)
}

func (w *writer) Legacy(seat string, id envelope.Hash) (entry store.Legacy, found bool) {
	w.fetch(func(b *pgx.Batch) {
		query := b.Queue("SELECT "+legacyColumns+" FROM saipost_legacies WHERE (seat, id) = ($1, $2)", seat, id[:])
		eachLegacy(query, func(l store.Legacy) { entry, found = l, true })
	})
	return entry, found
}

func (w *writer) PutLegacy(l store.Legacy, sealed []byte) error {
	if w.seats[l.Seat] == nil {
		return errOutOfScope
	}
	w.writes++
	w.tx.Queue(`INSERT INTO saipost_legacies VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (seat, id) DO UPDATE SET digest = $6, sealed = $7`,
		l.Seat, l.ID[:], l.Subject[:], l.Source[:], seconds(l.ReceivedAt), bytesOf(envelope.HashOf(sealed)), sealed)
	return nil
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
	var digest envelope.Hash
	err = s.db.Read(ctx, func(b *pgx.Batch) {
		eachLegacy(b.Queue("SELECT "+legacyColumns+", digest, sealed FROM saipost_legacies WHERE (seat, id) = ($1, $2)", seat, id[:]), func(l store.Legacy) { entry = l }, &digest, &sealed)
	})
	switch {
	case err != nil:
		return entry, nil, err
	case entry.Seat == "":
		return entry, nil, store.NotAdopted(seat, id)
	}
	return entry, sealed, entry.CheckSealed(sealed, digest)
}
