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
func (l *layers) gather() {
	if l.loose == nil || l.loose.written == 0 {
		return
	}
	notes, size := make([]*note, 0, len(l.loose.latest)), 0
	for _, i := range l.loose.latest {
		if n := &l.loose.notes[i]; n.written {
			notes, size = append(notes, n), size+len(n.key)+len(n.value)
		}
	}
	slices.SortFunc(notes, func(a, b *note) int { return strings.Compare(string(a.key), string(b.key)) })
	r := &run{make([]byte, 0, size), make([]slot, 0, len(notes))}
	for _, n := range notes {
		r.add([]byte(n.key), n.value, !n.found)
	}
	l.pending, l.loose = l.pending.with(r), newLoose()
}
