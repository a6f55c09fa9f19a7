package server

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/backup"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/move"
)

// Backup copies the office in the folder dir into a new file, with or without a daemon. spec/backup.md defines the file.
// Mail flows meanwhile; bytes that expire meanwhile are erased from the office when it ends.
// With a passphrase, which may be nil, the file also holds the key files, encrypted under it.
// An empty dir means the user's data folder.
func Backup(ctx context.Context, dir, file string, passphrase func() (string, error)) (postoffice.Backup, error) {
	h, err := home.At(dir)
	if err != nil {
		return postoffice.Backup{}, err
	}
	operator, err := client.New(client.Options{Home: h.Dir()})
	if err != nil {
		return postoffice.Backup{}, err
	}
	defer operator.Close()
	return backup.Take(ctx, h, operator, file, passphrase)
}

// Restore makes an office of a backup, in a folder that is new, empty or holds only keys/.
// The folder is no office until the backup has passed every check. An empty dir means the user's data folder.
func Restore(ctx context.Context, dir, file string, options postoffice.RestoreOptions) (postoffice.Restored, error) {
	h, err := home.At(dir)
	if err != nil {
		return postoffice.Restored{}, err
	}
	return backup.Restore(ctx, h, file, options)
}

// MigrateOptions say what to move, and which way.
type MigrateOptions struct {
	Home     string       // empty means the user's data folder
	Database string       // the DSN
	Back     bool         // out of the database, into Home, which needs only the office's key
	Log      *slog.Logger // may be nil
}

// Migrate moves an office from its folder into PostgreSQL, or back, whole: ids, cursors, idempotency keys and
// checkpoints stay valid. At no time can both copies be written. It refuses while any daemon of the office runs.
// After a failure or a crash, running it again finishes the move.
func Migrate(ctx context.Context, options MigrateOptions) (postoffice.Moved, error) {
	h, err := home.At(options.Home)
	if err != nil {
		return postoffice.Moved{}, err
	}
	return move.Run(ctx, h, options.Database, options.Back, cmp.Or(options.Log, slog.New(slog.DiscardHandler)))
}
