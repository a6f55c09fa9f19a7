package logstore

import (
	"context"

	"github.com/saipost/saipost/internal/storage/repair"
)

// Log is events, the bodies that they hold and the index that is folded from them, wherever they are kept.
// A [Store] keeps them in files, and a [Replica] follows a [Shared] log. Both are safe for concurrent use.
type Log[E any] interface {
	// Read calls read with a snapshot of all that has been acknowledged. If the index proves damaged it is
	// rebuilt and read runs again, so read must not keep anything from an earlier run.
	Read(read func(*View) error) error
	// Update runs update alone, and commits all that it emits or, if it fails, none. A nil error means that this,
	// and all that update saw, survives power loss. As with Read, update may run twice.
	Update(update func(*Tx[E]) error) error
	// UpdateUrgently is Update for one that lets space be freed, and so may use any that is held in reserve.
	UpdateUrgently(update func(*Tx[E]) error) error
	// EraseNow removes the bytes of released bodies. It returns an error for each part that it could not finish.
	EraseNow(ctx context.Context) []error

	// Check reads the whole log, and proves that the index is what the log gives.
	// If it is not, or if force is set, Check rebuilds it.
	Check(ctx context.Context, force bool) (commits int64, rebuilt bool, err error)
	// Diagnose names what the damage that Check refused with has touched. It changes nothing.
	Diagnose(ctx context.Context, why error) ([]*repair.Finding, error)
	// Repair ends the damage that Check refused with, or returns it.
	Repair(ctx context.Context, why error, folder repair.Folder) error
	// Damage is not nil while the log answers from a salvage, and takes no writes.
	Damage() error

	// Close waits for work in progress.
	Close() error
}
