package derived

import (
	"slices"
	"strings"
)

// note is what a batch has read at a key, or has written there.
type note struct {
	key            Key
	value          []byte
	found, written bool
}

// loose is a batch's notes, in no order of keys. A fold reads and writes the same few keys again and again.
type loose struct {
	notes   []note // only ever appended to, so that Try can go back
	latest  map[Key]int
	written int // how many of the notes are writes
}

func newLoose() *loose { return &loose{latest: map[Key]int{}} }

// emptied spares the next batch the growing, unless l has become far too large for what it is asked to hold.
func (l *loose) emptied() *loose {
	if cap(l.notes) > 8*len(l.notes) {
		return newLoose()
	}
	clear(l.notes)
	clear(l.latest)
	return &loose{notes: l.notes[:0], latest: l.latest}
}

func (l *loose) add(n note) {
	l.latest[n.key], l.notes = len(l.notes), append(l.notes, n)
	if n.written {
		l.written++
	}
}

// gather turns a batch's loose writes into a run.
func (v *View) gather() {
	if v.loose == nil || v.loose.written == 0 {
		return
	}
	notes, size := make([]*note, 0, len(v.loose.latest)), 0
	for _, i := range v.loose.latest {
		if n := &v.loose.notes[i]; n.written {
			notes, size = append(notes, n), size+len(n.key)+len(n.value)
		}
	}
	slices.SortFunc(notes, func(a, b *note) int { return strings.Compare(string(a.key), string(b.key)) })
	r := &run{make([]byte, 0, size), make([]slot, 0, len(notes))}
	for _, n := range notes {
		r.add([]byte(n.key), n.value, !n.found)
	}
	v.pending, v.loose = v.pending.with(r), newLoose()
}

// Batch is a View that can be changed, and that sees its own changes.
type Batch struct{ *View }

// Put sets the value at key, and keeps the slice.
func (b *Batch) Put(key Key, value []byte) {
	if b.tables != nil {
		b.tables.Put(key, value)
		return
	}
	b.loose.add(note{key: key, value: value, found: true, written: true})
}

// Delete removes key.
func (b *Batch) Delete(key Key) {
	if b.tables != nil {
		b.tables.Delete(key)
		return
	}
	b.loose.add(note{key: key, written: true})
}

// Try calls f, and takes back its changes if it fails.
func (b *Batch) Try(f func() error) error {
	if b.tables != nil {
		return f()
	}
	pending, loose, before := b.pending, b.loose, *b.loose
	err := f()
	if err != nil && (b.loose != loose || loose.written != before.written) {
		b.pending, b.loose = pending, newLoose()
		for _, n := range before.notes {
			b.loose.add(n)
		}
	}
	return err
}
