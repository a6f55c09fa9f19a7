package logstore

import (
	"errors"
	"fmt"
	"iter"

	"github.com/saipost/saipost/internal/storage/derived"
)

// The tables that say which bytes of which bag are live.
const (
	placeTable  derived.Key = "P" // owner -> place
	extentTable derived.Key = "X" // bag, offset -> size, owner
	bagTable    derived.Key = "B" // bag -> bagState
	newestKey   derived.Key = "N" // the highest bag number ever used
)

var errNoBody = errors.New("no body is held under that name")

// Place is where a body lies.
type Place struct {
	Bag    int64 `json:"bag"`
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
}

func (p Place) end() int64             { return p.Offset + p.Size }
func (p Place) extentKey() derived.Key { return extentTable.Int(p.Bag).Int(p.Offset) }

type bagState struct {
	end   int64 // bytes past this were never acknowledged
	live  int64 // bytes still held
	dirty int64 // bytes released and not yet erased
}

// View is a snapshot of the index and of the bodies that it holds.
type View struct {
	*derived.View
	source bodies
}

// bodies is where a log keeps them: in bags, or in a Shared log.
type bodies interface {
	body(owner derived.Key, place Place) ([]byte, error)
	// inOrder returns a reader that may read ahead.
	inOrder() bodyReader
	// tail returns where the next commit's bodies go.
	tail(*derived.View) (Place, error)
}

type bodyReader func(owner derived.Key, place Place) ([]byte, error)

// Place returns where owner's body lies.
func (v *View) Place(owner derived.Key) (Place, bool) { return placeOf(v.View, owner) }

// Body reads owner's body. The caller checks it against its digest.
// An error that is a refusal says nothing about the body, and also fails the Read or Update.
func (v *View) Body(owner derived.Key) ([]byte, error) { return v.readWith(v.source.body, owner) }

// BodiesInOrder returns Body, for one goroutine that reads many in about the order that they were stored.
// It dies with the View.
func (v *View) BodiesInOrder() func(owner derived.Key) ([]byte, error) {
	read := v.source.inOrder()
	return func(owner derived.Key) ([]byte, error) { return v.readWith(read, owner) }
}

func (v *View) readWith(read bodyReader, owner derived.Key) ([]byte, error) {
	place, ok := v.Place(owner)
	if !ok {
		return nil, errNoBody
	}
	return read(owner, place)
}

func placeOf(v *derived.View, owner derived.Key) (Place, bool) {
	f, ok := v.Fields(placeTable + owner)
	return Place{Bag: f.Int(), Offset: f.Int(), Size: f.Int()}, ok
}

func stateOf(v *derived.View, bag int64) (bagState, bool) {
	f, ok := v.Fields(bagTable.Int(bag))
	return stateIn(f), ok
}

func stateIn(f derived.Fields) bagState { return bagState{end: f.Int(), live: f.Int(), dirty: f.Int()} }

func newestBag(v *derived.View) int64 {
	f, _ := v.Fields(newestKey)
	return f.Int()
}

// extents yields the live bodies of a bag, in order, with their owners.
func extents(v *derived.View, bag int64) iter.Seq2[Place, derived.Key] {
	return func(yield func(Place, derived.Key) bool) {
		for key, value := range v.Range(extentTable.Int(bag), "") {
			f := derived.Fields(value)
			_, offset := key.CutInt()
			if !yield(Place{Bag: bag, Offset: offset, Size: f.Int()}, derived.Key(f.Text())) {
				return
			}
		}
	}
}

// Batch is the index as a fold changes it.
type Batch struct {
	*derived.Batch
	touched []derived.Key // the owners that were held or released
}

// Hold keeps the body at place, under the name owner, until it is released.
func (b *Batch) Hold(owner derived.Key, place Place) {
	b.touched = append(b.touched, owner)
	b.Put(placeTable+owner, derived.Record(nil).Int(place.Bag).Int(place.Offset).Int(place.Size))
	b.Put(place.extentKey(), derived.Record(nil).Int(place.Size).Text(string(owner)))
	state, known := stateOf(b.View, place.Bag)
	state.end, state.live = max(state.end, place.end()), state.live+place.Size
	b.putState(place.Bag, state)
	if !known && place.Bag > newestBag(b.View) {
		b.Put(newestKey, derived.Record(nil).Int(place.Bag))
	}
}

// Release gives up owner's body. The next Erase removes its bytes.
func (b *Batch) Release(owner derived.Key) {
	place, ok := placeOf(b.View, owner)
	if !ok {
		return
	}
	b.touched = append(b.touched, owner)
	b.Delete(placeTable + owner)
	b.Delete(place.extentKey())
	state, _ := stateOf(b.View, place.Bag)
	state.live, state.dirty = state.live-place.Size, state.dirty+place.Size
	b.putState(place.Bag, state)
}

func (b *Batch) putState(bag int64, s bagState) {
	b.Put(bagTable.Int(bag), derived.Record(nil).Int(s.end).Int(s.live).Int(s.dirty))
}

const bagEventPrefix = `{"bag_`

// bagEvent is an event of the store's own. One member is set.
type bagEvent struct {
	Moved   *moved `json:"bag_moved,omitempty"`
	Erased  int64  `json:"bag_erased,omitempty"`  // every byte of this bag that is not live is zero
	Removed int64  `json:"bag_removed,omitempty"` // this bag's file is gone
	Doubted int64  `json:"bag_doubted,omitempty"` // this bag may have bytes to erase
}

type moved struct {
	From Place `json:"from"`
	To   Place `json:"to"`
}

func foldBagEvent(b *Batch, e bagEvent) error {
	switch {
	case e.Moved != nil:
		f, ok := b.Fields(e.Moved.From.extentKey())
		if !ok {
			return fmt.Errorf("no body to move at %+v", e.Moved.From)
		}
		f.Int()
		owner := derived.Key(f.Text())
		b.Release(owner)
		b.Hold(owner, e.Moved.To)
	case e.Erased != 0:
		state, _ := stateOf(b.View, e.Erased)
		state.dirty = 0
		b.putState(e.Erased, state)
	case e.Doubted != 0:
		state, _ := stateOf(b.View, e.Doubted)
		state.dirty = max(state.dirty, 1)
		b.putState(e.Doubted, state)
	case e.Removed != 0:
		b.Delete(bagTable.Int(e.Removed))
	default:
		return errors.New("an unknown event")
	}
	return nil
}
