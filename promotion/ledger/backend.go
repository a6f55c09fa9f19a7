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
	// Create makes an empty ledger, unless there is one.
	Create() error
	// Copy hands put the ledger's files as of one commit. Another process may have the ledger open.
	Copy(ctx context.Context, put logstore.Put) (logstore.Copied, error)
	// Mirror gives the log's second copy whatever it lacks, without opening the ledger. It is for when the office has
	// just been opened: any entry may ban something, so the copy must not wait for the ledger's first use.
	Mirror() error
	// Scrub opens the ledger, and takes a quick look for damage to its files. A Database has none.
	Scrub(ctx context.Context) error
	// UnknownLoss is not nil while the ledger answers from a salvage that may lack a verdict or a rule.
	UnknownLoss() error
	// SpareStatements returns the statements that can be read in the log's file, for an office that has lost its own.
	// It opens no store.
	SpareStatements() []roster.Statement

	intentList
	openLog() (store, error)
	// reach fails quickly if the log cannot be read now.
	reach() error
	// contentIn gives r its ways of reading the content of a snapshot.
	contentIn(v *logstore.View, r *index.Reader)
	// reportBreak says how many leaves come before damage to the log, and what to do about it.
	reportBreak(ctx context.Context, cause error) (Report, error)
}
