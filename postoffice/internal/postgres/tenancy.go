package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Tenancy says which office a database is for, and how far that has moved in or out.
type Tenancy struct {
	State  State
	Office envelope.Hash // zero while State is Empty
	// Folder names the folder that the last move made in its home. Only a home that has it may finish that move.
	// A move back that has finished leaves it empty.
	Folder string
}

// Tenancy returns it as it is now.
func (db *DB) Tenancy(ctx context.Context) (t Tenancy, err error) {
	var id []byte
	err = db.Scan(ctx, "SELECT state, id, folder FROM saipost_office", &t.State, &id, &t.Folder)
	copy(t.Office[:], id)
	return t, err
}

// Transfer changes the tenancy, durably, unless it has become something other than from or to.
// For a move, nil also means that it has had the database to itself from Open until now.
func (db *DB) Transfer(ctx context.Context, from, to Tenancy) error {
	var changed int
	return db.writeAlone(ctx, func(tx *Tx) error {
		tx.Queue(`WITH changed AS (UPDATE saipost_office SET state = $1, id = $2, folder = $3
			WHERE (state, folder) = ($4, $5) OR (state, id, folder) = ($1, $2, $3) RETURNING 1) SELECT count(*) FROM changed`,
			string(to.State), to.Office[:], to.Folder, string(from.State), from.Folder).QueryRow(func(row pgx.Row) error { return row.Scan(&changed) })
		if err := tx.Send(); err != nil || changed > 0 {
			return err
		}
		return refusal.DatabaseInUse.New("another process has changed what the database holds")
	})
}

// Config returns the database's copy of config.toml, which is empty if there is none.
func (db *DB) Config(ctx context.Context) (text []byte, err error) {
	err = db.Scan(ctx, "SELECT config FROM saipost_office", &text)
	return text, err
}

// SetConfig replaces it, durably.
func (db *DB) SetConfig(ctx context.Context, text []byte) error {
	return db.Exec(ctx, "UPDATE saipost_office SET config = $1", text)
}
