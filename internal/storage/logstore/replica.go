package logstore

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/repair"
)

const (
	toHead = math.MaxInt64
	// maxLag is the most commits that a writer folds while it keeps the other processes waiting.
	maxLag = 256
	// maxRereads is how often erasures may overtake one Read.
	maxRereads = 8
)

var (
	errLagging  = errors.New("far behind the log")
	errOutdated = refusal.LedgerMoved.New("content was erased while it was being read")
)

// Replica is a Log whose index follows a Shared one.
//
// What must hold:
//   - The index has only commits that are durable, so nothing is answered from one that a failover could lose.
//   - Every Read and Update first learns where the log ends, or fails.
//   - A body's place is its commit's number and its offset among that commit's bodies. It is fetched by its owner.
type Replica[E any] struct {
	folded[E]
	log      Shared
	replaced func()
	// at is never ahead of the index. Only the writer changes it.
	at atomic.Pointer[journal.Position]
}

// Follow opens the index of a Shared log, which it does not reach for yet.
// Of config it uses Index, Layout, Fold, Log and BrokenHint.
// replaced is called when the index starts anew, perhaps from another history than the one before.
func Follow[E any](log Shared, config Config[E], replaced func()) (*Replica[E], error) {
	config.Journal = "the log in the database"
	r := &Replica[E]{folded: newFolded(config), log: log, replaced: replaced}
	r.replaceIndex = func(why error) error { return r.rebuildIndex(context.Background(), why) }
	index, cover, err := r.openIndex()
	at := journal.DecodePosition(cover)
	if cover != nil && at.Commit == 0 {
		_ = index.Close() // it is being thrown away
		err = derived.ErrDamaged
	}
	if errors.Is(err, derived.ErrDamaged) {
		index, err = derived.Create(config.Index, config.Layout)
	}
	if err != nil {
		return nil, err
	}
	r.index = index
	r.at.Store(&at)
	if at.Commit == 0 {
		replaced()
	}
	return r, nil
}

// Read implements [Log], and sees all that any process has acknowledged.
func (r *Replica[E]) Read(read func(*View) error) (err error) {
	for range maxRereads {
		if err := r.follow(); err != nil {
			return err
		}
		err = r.read(func(index *derived.Index) error {
			from := &fetcher{log: r.log, asOf: r.mark()}
			err := index.Read(func(v *derived.View) error { return read(&View{v, from}) })
			return cmp.Or(from.failed, err)
		})
		if !errors.Is(err, errOutdated) {
			break
		}
	}
	return err
}

// fetcher reads the bodies of one snapshot. After one failure, nothing that was made from them counts.
type fetcher struct {
	log    Source
	asOf   Mark
	failed error
}

func (f *fetcher) inOrder() bodyReader { return f.body }

//nolint:unparam // the tail of the bags can fail
func (f *fetcher) tail(*derived.View) (Place, error) { return Place{Bag: f.asOf.Commit + 1}, nil }

func (f *fetcher) body(owner derived.Key, _ Place) ([]byte, error) {
	if f.failed != nil {
		return nil, f.failed
	}
	found, err := f.log.Body(owner, f.asOf)
	switch {
	case err != nil:
		f.failed = err
	case found.Body == nil && found.Outdated:
		f.failed = errOutdated
	case found.Body == nil:
		return nil, errNoBody
	}
	return found.Body, f.failed
}

func (r *Replica[E]) mark() Mark { return markOf(*r.at.Load()) }

// follow waits for no writer unless the log has moved.
func (r *Replica[E]) follow() error {
	before := r.mark()
	head, err := r.log.Head()
	if err != nil || head == before || head == r.mark() {
		return err
	}
	return r.exclusive(func() error {
		if head == r.mark() {
			return nil
		}
		return r.rebuildingIfDamaged(r.catchUp)
	})
}

// walk gives a break in the chain the owner's hint.
func (r *Replica[E]) walk(
	ctx context.Context, log Source, at journal.Position, limit int64, apply journal.Apply,
) error {
	err := walk(ctx, log, at, limit, apply)
	if errors.Is(err, refusal.JournalDamaged) {
		return refusal.From(err).WithHint("%s", r.config.BrokenHint)
	}
	return err
}

// catchUp folds in the commits that the index lacks. The caller is the writer.
func (r *Replica[E]) catchUp() error {
	return r.walk(context.Background(), r.log, *r.at.Load(), toHead, func(events [][]byte, end journal.Position) error {
		if err := r.fold(r.index, events, end); err != nil {
			return err
		}
		return r.advance(end)
	})
}

// advance notes that the index has reached a commit. It fails only if the index proves damaged.
func (r *Replica[E]) advance(to journal.Position) error {
	from := r.at.Swap(&to)
	r.unflushed += int(to.Lines - from.Lines)
	if r.unflushed < flushEvery {
		return nil
	}
	return r.flush((*derived.Index).StartFlush)
}

func (r *Replica[E]) flush(how func(*derived.Index, []byte) error) error {
	r.unflushed = 0
	err := how(r.index, r.at.Load().Encode())
	if err != nil && !errors.Is(err, derived.ErrDamaged) {
		r.config.Log.Warn("could not write the derived index", "error", err)
		return nil // the changes stay in memory
	}
	return err
}

func (r *Replica[E]) rebuildIndex(ctx context.Context, why error) error {
	var end journal.Position
	old := r.index
	err := r.rebuild(why, func(apply journal.Apply) error {
		return r.reading(ctx, "rebuilding from", toHead)(func(events [][]byte, at journal.Position) error {
			end = at
			return apply(events, at)
		})
	})
	if r.index != old {
		r.replaced()
		r.at.Store(&end)
	}
	return err
}

// reading replays the log from its start, and reports how far it is.
func (r *Replica[E]) reading(ctx context.Context, doing string, limit int64) replay {
	return func(apply journal.Apply) error {
		defer progress.Report(ctx, progress.Step{})
		step := progress.Step{Doing: doing + " " + r.config.Journal, Total: r.mark().Commit}
		err := r.walk(ctx, r.log, journal.Position{}, limit, func(events [][]byte, at journal.Position) error {
			step.Done, step.Total = at.Commit, max(step.Total, at.Commit)
			progress.Report(ctx, step)
			return apply(events, at)
		})
		if errors.Is(err, errDiverged) {
			return refusal.DatabaseUnavailable.New("the log in the database was replaced while it was being read")
		}
		return err
	}
}

// Update implements [Log], alone among all processes. After a temporary refusal the commit may yet appear.
func (r *Replica[E]) Update(update func(*Tx[E]) error) error {
	return r.enqueue([]func(*Tx[E]) error{update}, func() { r.commitQueued(r.commit) })[0]
}

// UpdateUrgently is Update: a Shared log has no reserve.
func (r *Replica[E]) UpdateUrgently(update func(*Tx[E]) error) error { return r.Update(update) }

func (r *Replica[E]) commit(fill func(*Tx[E]) error) error {
	if r.closed {
		return errClosed
	}
	var end journal.Position
	err := r.rebuildingIfDamaged(func() (err error) {
		for {
			end, err = r.append(fill)
			if !errors.Is(err, errLagging) {
				return err
			}
			if err := r.catchUp(); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return err
	}
	if damaged := r.advance(end); damaged != nil {
		if err := r.replaceIndex(damaged); err != nil { // the commit stands
			r.config.Log.Warn("could not rebuild the derived index", "error", err)
		}
	}
	return nil
}

// append folds what the index lacks and what fill emits into one batch,
// which readers see only once the log has it all durably.
func (r *Replica[E]) append(fill func(*Tx[E]) error) (end journal.Position, err error) {
	end = *r.at.Load()
	start := end.Commit
	err = r.index.Write(func(b *derived.Batch) error {
		return r.log.Append(func(locked Source) (*Change, error) {
			err := r.walk(context.Background(), locked, end, toHead, func(events [][]byte, at journal.Position) error {
				end = at
				if at.Commit > start+maxLag {
					return errLagging
				}
				return r.foldInto(b, events, at)
			})
			if err != nil {
				return nil, err
			}
			from := &fetcher{log: locked, asOf: markOf(end)}
			tx := r.begin(b, from)
			err = fill(tx)
			err = errors.Join(err, from.failed)
			if err != nil || len(tx.events) == 0 {
				return nil, err
			}
			change := tx.change(markOf(end))
			lines := end.Lines + int64(len(tx.events))
			end = journal.Position{Commit: change.Commit.Commit, Chain: change.Chain, Lines: lines}
			return change, nil
		})
	})
	return end, err
}

// Check implements [Log]. A break in the chain is an error, and leaves the index as it was.
func (r *Replica[E]) Check(ctx context.Context, force bool) (commits int64, rebuilt bool, err error) {
	r.checkMu.Lock()
	defer r.checkMu.Unlock()
	begin := func() (replay, error) {
		err := r.catchUp()
		commits = r.mark().Commit
		return r.reading(ctx, "reading", commits), err
	}
	rebuilt, err = r.checkIndex(force, begin, func() error { return r.rebuildIndex(ctx, nil) })
	if rebuilt {
		commits = r.mark().Commit
	}
	return commits, rebuilt, err
}

// EraseNow has nothing to do: a Shared log deletes bodies as it commits.
func (*Replica[E]) EraseNow(context.Context) []error { return nil }

// Damage is always nil, as a Shared log is never salvaged.
func (*Replica[E]) Damage() error { return nil }

// Diagnose knows no more than Check has said.
func (*Replica[E]) Diagnose(context.Context, error) ([]*repair.Finding, error) { return nil, nil }

// Repair returns why: only a copy of a Shared log can bring back what it has lost.
func (*Replica[E]) Repair(_ context.Context, why error, _ repair.Folder) error { return why }

// Close waits for work in progress and closes the index.
func (r *Replica[E]) Close() error {
	r.checkMu.Lock()
	defer r.checkMu.Unlock()
	return r.exclusive(func() error {
		if r.unflushed > flushOnClose {
			_ = r.flush((*derived.Index).Flush) // whoever next meets the damage rebuilds it
		}
		r.readers.Lock()
		defer r.readers.Unlock()
		r.closed = true
		return r.index.Close()
	})
}
