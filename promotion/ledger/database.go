package ledger

import (
	"log/slog"
	"path/filepath"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Database keeps the log, the content and the intents of a ledger that several daemons serve.
type Database interface {
	logstore.Shared
	intentList
}

// On returns the ledger in db, and keeps in dir only what it derives. If nearest is not nil, it searches the vectors.
func On(db Database, nearest func(logstore.Near) ([]logstore.Vector, error), dir string, log *slog.Logger) *Ledger {
	l := &Ledger{fs: disk.OS{}, dir: dir, log: log, db: db, nearest: nearest, intents: db}
	l.placeContentFiles("shared-")
	return l
}

func (l *Ledger) replicaConfig() logstore.Config[event] {
	return logstore.Config[event]{Index: filepath.Join(l.dir, "derived", "shared-ledger.db"), Layout: index.Layout, Fold: foldEvent, Log: l.log}
}
