package pg

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// holdsRow names the row of saipost_activity that has a seat's holds.
func holdsRow(seat string) string { return "holds-" + seat }

func decodeHolds(data []byte) (held []store.MailHold) {
	if json.Unmarshal(data, &held) != nil { // a new row has none
		return nil
	}
	return held
}

func (s *pgStore) MailHolds(ctx context.Context, seat string) ([]store.MailHold, error) {
	var data []byte
	err := s.db.Read(ctx, func(b *pgx.Batch) {
		one(b.Queue("SELECT holds FROM saipost_activity WHERE what = $1", holdsRow(seat)), &data)
	})
	return decodeHolds(data), err
}

func (s *pgStore) ChangeMailHolds(
	ctx context.Context, seat string, change func([]store.MailHold) []store.MailHold,
) error {
	return s.db.Write(ctx, func(tx *postgres.Tx) error {
		var before []byte
		tx.Wrote = true
		tx.Queue(hasty)
		tx.Queue("INSERT INTO saipost_activity (what, at) VALUES ($1, 0) ON CONFLICT DO NOTHING", holdsRow(seat))
		one(tx.Queue("SELECT holds FROM saipost_activity WHERE what = $1 FOR UPDATE", holdsRow(seat)), &before)
		if err := tx.Send(); err != nil {
			return err
		}
		after, err := json.Marshal(change(decodeHolds(before)))
		tx.Queue("UPDATE saipost_activity SET holds = $2 WHERE what = $1", holdsRow(seat), after)
		return err
	})
}
