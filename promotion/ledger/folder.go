package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/promotion/internal/index"
)

// In returns the ledger of the office in dir.
func In(fsys disk.FS, dir string, log *slog.Logger) *Ledger {
	l := newLedger(fsys, dir, log, "")
	path := journalIn(dir)
	l.backend = &inFolder{
		intentFiles: intentFiles{fsys, filepath.Dir(path)},
		ledger:      l,
		config: logstore.Config[event]{
			FS: fsys, Journal: path, Index: filepath.Join(dir, "derived", "ledger.db"), Layout: index.Layout,
			Fold: foldEvent, Salvager: l.salvager, Log: log, Strict: true,
		},
	}
	return l
}

func journalIn(dir string) string { return filepath.Join(dir, "ledger", "log.jsonl") }

// inFolder is the backend of a ledger that is kept in files.
type inFolder struct {
	intentFiles
	ledger *Ledger
	config logstore.Config[event]
	files  *logstore.Store[event] // set once the ledger has opened
}

func (f *inFolder) Create() error { return logstore.Create(f.fs, f.config.Journal) }

func (f *inFolder) openLog() (_ store, err error) {
	f.files, err = logstore.Open(f.config)
	return f.files, err
}

func (*inFolder) reach() error { return nil }

func (*inFolder) contentIn(v *logstore.View, r *index.Reader) {
	r.Body, r.InOrder = v.Body, v.BodiesInOrder
}

func (f *inFolder) Copy(ctx context.Context, put logstore.Put) (logstore.Copied, error) {
	return logstore.Copy(ctx, f.config, put)
}

func (f *inFolder) Mirror() error { return journal.MirrorClosed(f.fs, f.config.Journal) }

func (f *inFolder) Scrub(ctx context.Context) error {
	if _, err := f.ledger.open(); err != nil {
		return err
	}
	return f.files.Scrub(ctx)
}

func (f *inFolder) UnknownLoss() error {
	_, _ = f.ledger.open() // if it does not open, it answers nothing
	err := f.ledger.Damage()
	if !errors.Is(err, repair.ErrUnknownLoss) {
		return nil
	}
	return err
}

func (f *inFolder) reportBreak(_ context.Context, cause error) (Report, error) {
	sound, err := journal.CountSound(f.fs, f.config.Journal, leafPrefix)
	return Report{Entries: sound}.broken(&sound, cause), err
}

func (f *inFolder) SpareStatements() (statements []roster.Statement) {
	collect := func(s repair.Stretch) error {
		for _, line := range s.Events {
			if !bytes.Contains(line, []byte(`"statement":`)) {
				continue
			}
			var ev struct {
				Leaf index.Leaf `json:"leaf"`
			}
			if json.Unmarshal(line, &ev) == nil && ev.Leaf.Statement != nil {
				statements = append(statements, *ev.Leaf.Statement)
			}
		}
		return nil
	}
	_ = repair.ReadStretches(f.fs, f.config.Journal, 0, collect) // as many as can be read will do
	return statements
}
