// Package migrate moves an office from its folder into PostgreSQL, or back, whole:
// ids, cursors, idempotency keys and checkpoints stay valid. At no time can both copies be written.
//
// Start with [Run].
package migrate

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/move"
	"github.com/saipost/saipost/postoffice/internal/pgoffice"
	"github.com/saipost/saipost/promotion/ledger"
)

// Options say what to move, and which way.
type Options struct {
	Home     string       // empty means the user's data folder
	Database string       // the DSN
	Back     bool         // out of the database, into Home, which needs only the office's key
	Log      *slog.Logger // may be nil
}

// Moved describes a move.
type Moved struct {
	Office   envelope.Hash `json:"office"`
	Home     string        `json:"home"`
	Database string        `json:"database"` // its name alone
	// Copied is nil if an earlier run had copied it all.
	Copied *Copied `json:"copied,omitempty"`
	// Aside is the folder that the office's old files went to. It holds bodies that no sweep will erase.
	Aside string `json:"aside,omitempty"`
}

// Copied is what was found the same in both copies.
type Copied struct {
	Seats       int               `json:"seats"`
	Messages    int64             `json:"messages"` // tombstones included
	Legacies    int               `json:"legacies"`
	Quarantined int               `json:"quarantined"`
	Entries     int64             `json:"ledger_entries"`
	Checkpoint  ledger.Checkpoint `json:"checkpoint,omitempty"`
}

// Run refuses while any daemon of the office runs. After a failure or a crash, running it again finishes the move.
func Run(ctx context.Context, options Options) (moved Moved, err error) {
	h, err := home.At(options.Home)
	if err != nil {
		return moved, err
	}
	check, way := h.Check, move.In
	if options.Back {
		check, way = func() error { return pgoffice.CheckHome(h) }, move.Back
	}
	if err := check(); err != nil {
		return moved, err
	}
	release, err := h.ClaimDaemon()
	if errors.Is(err, refusal.DaemonRunning) {
		return moved, refusal.From(err).WithHint("Stop every daemon of the office, and run the command again.")
	} else if err != nil {
		return moved, err
	}
	defer func() { err = errors.Join(err, release()) }()
	unlock, err := h.AwaitLock(ctx)
	if err != nil {
		return moved, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	done, err := way(ctx, h, options.Database, cmp.Or(options.Log, slog.New(slog.DiscardHandler)))
	moved = Moved{Office: done.Office, Home: h.Dir(), Database: done.Database, Aside: done.Aside}
	if c := done.Copied; c != nil {
		moved.Copied = &Copied{c.Seats, c.Messages, c.Legacies, c.Quarantined, c.Entries, c.Checkpoint}
	}
	return moved, err
}
