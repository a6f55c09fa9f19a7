package ledger

import (
	"context"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
)

// store is a ledger's log, once it is open.
type store = logstore.Log[event]

// leafPrefix starts each event that is a leaf.
const leafPrefix = `{"leaf":`

// backend is where a ledger is kept: in its office's folder, or in a Database.
// It has all that differs between the two, beyond what their stores hide.
type backend interface {
	intentList
	create() error
	open() (store, error)
	// reach fails quickly if the log cannot be read now.
	reach() error
	// contentIn gives r its ways of reading the content of a snapshot.
	contentIn(v *logstore.View, r *index.Reader)
	copyFiles(ctx context.Context, put logstore.Put) (logstore.Copied, error)

	mirror() error
	scrub(ctx context.Context) error
	unknownLoss() error
	// reportBreak says how many leaves come before damage to the log, and what to do about it.
	reportBreak(ctx context.Context, cause error) (Report, error)
	spareStatements() []roster.Statement
}

// Create makes an empty ledger, unless there is one.
func (l *Ledger) Create() error { return l.backend.create() }

// Copy hands put the ledger's files as of one commit. Another process may have the ledger open.
func (l *Ledger) Copy(ctx context.Context, put logstore.Put) (logstore.Copied, error) {
	return l.backend.copyFiles(ctx, put)
}

// Mirror gives the log's second copy whatever it lacks, without opening the ledger. It is for when the office has just
// been opened: any entry may ban something, so the copy must not wait for the ledger's first use.
func (l *Ledger) Mirror() error { return l.backend.mirror() }

// Scrub opens the ledger, and takes a quick look for damage to its files. A Database has none.
func (l *Ledger) Scrub(ctx context.Context) error { return l.backend.scrub(ctx) }

// UnknownLoss is not nil while the ledger answers from a salvage that may lack a verdict or a rule.
func (l *Ledger) UnknownLoss() error { return l.backend.unknownLoss() }

// SpareStatements returns the statements that can be read in the log's file, for an office that has lost its own.
// It opens no store.
func (l *Ledger) SpareStatements() []roster.Statement { return l.backend.spareStatements() }
