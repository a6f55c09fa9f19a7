package logstore

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/damage"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/disk"
)

// Rescuer makes a journal that folds out of one that has lost events. Each is used once.
type Rescuer[E any] interface {
	// Retell yields events that give what an index holds.
	Retell(*View) iter.Seq[E]
	// Take is given each event that is left, in order, and emits what should stand for it. It may be given one twice.
	Take(*Rescue[E], E) error
	// Finish emits what Take could not yet.
	Finish(*Rescue[E]) error
	// Subject says in words what an event records, and the id of the message or entry that it is about, if any.
	// No words means that its loss is not worth naming.
	Subject(E) (what, id string)
}

// maxFindings is the most things that one salvage names. The last then counts the rest.
const maxFindings = 10_000

type findings struct {
	list    []*damage.Finding
	unnamed int
}

// Note names something that the damage has touched.
func (f *findings) Note(id, format string, args ...any) {
	if len(f.list) == maxFindings {
		f.unnamed++
		return
	}
	f.list = append(f.list, &damage.Finding{ID: id, Refusal: refusal.JournalDamaged.New(format, args...)})
}

func (f *findings) all() []*damage.Finding {
	if f.unnamed == 0 {
		return f.list
	}
	return append(f.list, &damage.Finding{Refusal: refusal.JournalDamaged.New("%d more things are touched by the same damage", f.unnamed)})
}

// Rescue is a commit of the journal that a Rescuer makes. It can add no body.
type Rescue[E any] struct {
	*Tx[E]
	*findings
}

// Fits emits an event, unless the index cannot take it.
func (r *Rescue[E]) Fits(event E) bool {
	return r.try(func(tx *Tx[E]) error { return tx.Emit(event) }) == nil
}

// BodyAt reads a body that may not be held yet. The caller checks it against its digest.
func (r *Rescue[E]) BodyAt(place Place) ([]byte, error) { return r.bags.read(place) }

// Found says that owner's body, which is held at another place, is at this one.
func (r *Rescue[E]) Found(owner derived.Key, at Place) error {
	from, ok := r.Place(owner)
	if !ok {
		return errNoBody
	}
	return r.emitBagEvent(bagEvent{Moved: &moved{From: from, To: at}})
}

// Unheld calls found, oldest first, for each bag that has bytes which nothing holds. In data all the others are zero.
func (v *View) Unheld(found func(bag int64, data []byte) error) error {
	sizes, err := v.bags.sizes()
	for _, bag := range slices.Sorted(maps.Keys(sizes)) {
		data, err := disk.ReadFile(v.bags.fs, v.bags.path(bag), sizes[bag])
		if err != nil {
			return err
		}
		for held := range extents(v.View, bag) {
			clear(data[min(held.Offset, int64(len(data))):min(held.end(), int64(len(data)))])
		}
		if bytes.Count(data, []byte{0}) < len(data) {
			if err := found(bag, data); err != nil {
				return err
			}
		}
	}
	return err
}

// take passes on one line that is left of a journal.
func (r *Rescue[E]) take(rescuer Rescuer[E], line []byte) error {
	var own bagEvent
	var event E
	switch {
	case bytes.HasPrefix(line, []byte(bagEventPrefix)) && json.Unmarshal(line, &own) == nil:
		state, known := stateOf(r.View.View, max(own.Erased, own.Removed))
		if own.Moved != nil || known && (own.Removed == 0 || state.live == 0) {
			_ = r.try(func(tx *Tx[E]) error { return tx.emitBagEvent(own) }) // a body that is not found by this, Finish may find
		}
	case json.Unmarshal(line, &event) == nil:
		return rescuer.Take(r, event)
	}
	return nil
}

// doubtBags has the next Erase go through every bag, as the events that released or erased bytes may be lost.
func (r *Rescue[E]) doubtBags() error {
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
