package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/progress"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/erasure"
	"github.com/saipost/saipost/promotion/internal/index"
)

// leavesPerMove bounds, with pageBytes, one commit of a copy.
const leavesPerMove = 1000

// movedLeaf is a leaf with the content that was stored with it, less what was erased.
type movedLeaf struct {
	text     []byte
	digests  []envelope.Hash
	contents promotion.Contents
}

// CopyTo gives an empty ledger the same leaves, content, bars, checkpoint and intents, so that all that was
// signed stays valid. Neither may be written to meanwhile. After an error, dst must be emptied again.
func (l *Ledger) CopyTo(ctx context.Context, dst *Ledger) error {
	defer progress.Report(ctx, progress.Step{})
	var size int64
	var bars []erasure.Bars
	checkpoint, err := read(l, "", func(r *reader) (Checkpoint, error) {
		size, bars = r.Size(), erasure.Stored(r.View)
		return checkpointOf(r.View), l.Damage()
	})
	if err != nil {
		return err
	}
	if err := dst.Create(); err != nil {
		return err
	}
	for done := int64(0); done < size; {
		progress.Report(ctx, progress.Step{Doing: "copying the ledger", Done: done, Total: size})
		leaves, err := read(l, "", func(r *reader) ([]movedLeaf, error) { return r.leavesFrom(done, size) })
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := dst.extend(done, leaves, nil, ""); err != nil {
			return err
		}
		done += int64(len(leaves))
	}
	if err := dst.extend(size, nil, bars, checkpoint); err != nil {
		return err
	}
	names, err := l.backend.Intents(0)
	if err != nil || len(names) == 0 {
		return err
	}
	return dst.backend.Intend(names)
}

// leavesFrom returns the next leaves of a log that must still have this size.
func (r *reader) leavesFrom(position, size int64) (leaves []movedLeaf, _ error) {
	if r.Size() != size {
		return nil, refusal.LedgerMoved.New("the ledger was written to while it was being copied")
	}
	for total := 0; position < size && len(leaves) < leavesPerMove && total < pageBytes; position++ {
		text, _ := r.Get(index.LeafTable.Int(position))
		e := r.At(position)
		leaf, own := movedLeaf{text: slices.Clone(text)}, r.In(e.Space)
		for _, digest := range e.Contents() {
			if own.StoredAt(digest) != position {
				continue
			}
			if data, held := own.Content(digest); held {
				leaf.digests = append(leaf.digests, leaf.contents.Add(data))
			}
		}
		if own.Err != nil {
			return nil, own.Err
		}
		leaves, total = append(leaves, leaf), total+len(text)+own.BytesRead
	}
	return leaves, nil
}

// extend adds leaves that have passed the gate elsewhere, or their bars and checkpoint, to a log of this size.
func (l *Ledger) extend(size int64, leaves []movedLeaf, bars []erasure.Bars, checkpoint Checkpoint) error {
	store, err := l.open()
	if err != nil {
		return err
	}
	return store.Update(func(tx *tx) error {
		if index.Log(tx.View.View).Size() != size {
			return refusal.LedgerConflict.New("the ledger that is being copied to has entries of its own").WithHint("Copy to an empty one.")
		}
		for _, leaf := range leaves {
			bodies, err := putContents(tx, leaf.digests, leaf.contents)
			if err == nil {
				err = tx.Emit(event{Leaf: leaf.text, Bodies: bodies})
			}
			if err != nil {
				return err
			}
		}
		if err := emitBars(tx, bars); err != nil || checkpoint == "" {
			return err
		}
		return tx.Emit(event{Checkpoint: checkpoint})
	})
}
