package logstore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/storage/repair"
)

// Salvager is the owner's part in a salvage: it makes events that fold out of those that are left. Each is used once.
type Salvager[E any] interface {
	// EventsOf yields events that give what a snapshot holds.
	EventsOf(*View) iter.Seq[E]
	// Take is given each event that is left, in order, and emits what should stand for it. It may be given one twice.
	Take(*SalvageTx[E], E) error
	// Finish emits what Take could not yet.
	Finish(*SalvageTx[E]) error
	// Subject says in words what an event records, and the id of the thing that it is about, if any.
	// No words means that its loss is not worth naming.
	Subject(E) (what, id string)
	// AtStake tells the operator what an unknown loss may have taken, and what to do about it.
	AtStake() string
}

// SalvageTx is a commit that a Salvager makes. It can add no body.
type SalvageTx[E any] struct {
	*Tx[E]
	*repair.Findings
	bags *bags
}

// Fits emits an event, unless the index cannot take it.
func (r *SalvageTx[E]) Fits(event E) bool {
	return r.try(func(tx *Tx[E]) error { return tx.Emit(event) }) == nil
}

// BodyAt reads a body that may not be held yet. The caller checks it against its digest.
func (r *SalvageTx[E]) BodyAt(place Place) ([]byte, error) { return r.bags.read(place) }

// Found says that owner's body, which is held at another place, is at this one.
func (r *SalvageTx[E]) Found(owner derived.Key, at Place) error {
	from, ok := r.Place(owner)
	if !ok {
		return errNoBody
	}
	return r.emitBagEvent(bagEvent{Moved: &moved{From: from, To: at}})
}

// Unheld calls found, oldest first, for each bag that has bytes which nothing holds. In data all the others are zero.
func (r *SalvageTx[E]) Unheld(found func(bag int64, data []byte) error) error {
	return r.bags.unheld(r.View.View, found)
}

// takeBagEvent keeps an event of the store's own, if it still makes sense.
func (r *SalvageTx[E]) takeBagEvent(event bagEvent) {
	state, known := stateOf(r.View.View, max(event.Erased, event.Removed))
	if event.Moved != nil || known && (event.Removed == 0 || state.live == 0) {
		// A body that is not found by this, Finish may find.
		_ = r.try(func(tx *Tx[E]) error { return tx.emitBagEvent(event) })
	}
}

// doubtBags has the next Erase go through every bag, as the events that released or erased bytes may be lost.
func (r *SalvageTx[E]) doubtBags() error {
	var bags []int64
	for key := range r.Range(bagTable, "") {
		_, bag := key.CutInt()
		bags = append(bags, bag)
	}
	for _, bag := range bags {
		if err := r.emitBagEvent(bagEvent{Doubted: bag}); err != nil {
			return err
		}
	}
	return nil
}

// snapshotPerCommit bounds the commits that are made from a snapshot.
const snapshotPerCommit = 512

// draft is a [repair.Draft] that folds into an index of its own.
type draft[E any] struct {
	store    *Store[E]
	salvager Salvager[E]
	salvage  *repair.Salvage
	old      *derived.Index // read only as far as salvage.Covered
	// commit is given each commit of the sound journal that would give index.
	commit func(events [][]byte) error

	index     *derived.Index
	path      string // of index
	unflushed int
}

func (d *draft[E]) Subject(line []byte) (what, id string) {
	var event E
	if json.Unmarshal(line, &event) != nil {
		return "", ""
	}
	return d.salvager.Subject(event)
}

func (d *draft[E]) Fold(events [][]byte) error {
	if err := d.store.fold(d.index, events, journal.Position{}); err != nil {
		return err
	}
	return d.made(events)
}

func (d *draft[E]) Take(lines [][]byte) error {
	return d.write(func(r *SalvageTx[E]) error {
		for _, line := range lines {
			var own bagEvent
			var event E
			switch {
			case bytes.HasPrefix(line, []byte(bagEventPrefix)) && json.Unmarshal(line, &own) == nil:
				r.takeBagEvent(own)
			case json.Unmarshal(line, &event) == nil:
				if err := d.salvager.Take(r, event); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (d *draft[E]) TakeSnapshot(ctx context.Context, taking func(what, id string)) error {
	var events []E
	take := func(r *SalvageTx[E]) error {
		for _, event := range events {
			taking(d.salvager.Subject(event))
			if err := d.salvager.Take(r, event); err != nil {
				return err
			}
		}
		events = events[:0]
		return ctx.Err()
	}
	return d.old.Read(func(v *derived.View) error {
		for event := range d.salvager.EventsOf(d.store.bags.view(v)) {
			events = append(events, event)
			if len(events) < snapshotPerCommit {
				continue
			}
			if err := d.write(take); err != nil {
				return err
			}
		}
		return d.write(take)
	})
}

func (d *draft[E]) Finish() error {
	return d.write(func(r *SalvageTx[E]) error {
		if err := d.salvager.Finish(r); err != nil {
			return err
		}
		return r.doubtBags()
	})
}

// write makes one commit.
func (d *draft[E]) write(fill func(*SalvageTx[E]) error) error {
	var tx *Tx[E]
	err := d.index.Write(func(b *derived.Batch) error {
		tx = d.store.begin(b, d.store.bags)
		return fill(&SalvageTx[E]{tx, &d.salvage.Findings, d.store.bags})
	})
	if err != nil {
		return err
	}
	return d.made(tx.events)
}

func (d *draft[E]) made(events [][]byte) error {
	if len(events) == 0 {
		return nil
	}
	d.unflushed += len(events)
	if d.unflushed >= flushWhileBuilding {
		d.unflushed = 0
		_ = d.index.Flush(nil) // the changes stay in memory
	}
	return d.commit(events)
}

// discard closes and deletes the index.
func (d *draft[E]) discard() error {
	return errors.Join(d.index.Close(), disk.IgnoreMissing(os.Remove(d.path)))
}
