package ledger

import (
	"context"
	"errors"

	"github.com/saipost/saipost/internal/storage/damage"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/logstore"
)

// Mirror gives the log's second copy whatever it lacks, without opening the ledger. It is for when the office has just
// been opened: any entry may ban something, so the copy must not wait for the ledger's first use.
func (l *Ledger) Mirror() error {
	if l.db != nil {
		return nil
	}
	return journal.MirrorClosed(l.fs, l.journalPath())
}

// Scrub opens the ledger, and takes a quick look for damage to its files. A Database has none.
func (l *Ledger) Scrub(ctx context.Context) error {
	if l.db != nil {
		return nil
	}
	store, err := l.open()
	if files, ok := store.(*logstore.Store[event]); ok {
		return files.Scrub(ctx)
	}
	return err
}

// UnknownLoss is not nil while the ledger answers from a salvage that may lack a verdict or a rule.
func (l *Ledger) UnknownLoss() error {
	if l.db != nil {
		return nil
	}
	_, _ = l.open() // if it does not open, it answers nothing
	err := l.Damage()
	if !errors.Is(err, damage.ErrUnknownLoss) {
		return nil
	}
	return err
}
