package derived

import (
	"bytes"
	"slices"
	"sort"
)

// run is changes in the order of their keys. It has no pointers for the collector to follow.
type run struct {
	data  []byte // each key, then its value
	slots []slot
}

type slot struct {
	keyEnd, end int
	deleted     bool
}

func (r *run) add(key, value []byte, deleted bool) {
	r.data = append(append(r.data, key...), value...)
	r.slots = append(r.slots, slot{len(r.data) - len(value), len(r.data), deleted})
}

func (r *run) key(i int) []byte {
	if i == 0 {
		return r.data[:r.slots[0].keyEnd]
	}
	return r.data[r.slots[i-1].end:r.slots[i].keyEnd]
}

func (r *run) value(i int) []byte {
	s := r.slots[i]
	return r.data[s.keyEnd:s.end:s.end]
}

// search returns the place of the first change that is not before key.
func (r *run) search(key Key) int {
	return sort.Search(len(r.slots), func(i int) bool { return Key(r.key(i)) >= key })
}

func merged(older, newer *run) *run {
	both := &run{make([]byte, 0, len(older.data)+len(newer.data)), make([]slot, 0, len(older.slots)+len(newer.slots))}
	take := func(from *run, i int) { both.add(from.key(i), from.value(i), from.slots[i].deleted) }
	i := 0
	for j := range newer.slots {
		for key := newer.key(j); i < len(older.slots); i++ {
			order := bytes.Compare(older.key(i), key)
			if order > 0 {
				break
			} else if order < 0 {
				take(older, i)
			}
		}
		take(newer, j)
	}
	for ; i < len(older.slots); i++ {
		take(older, i)
	}
	return both
}

// stack is the changes that the file does not hold yet, oldest first. Neither it nor its runs ever change.
type stack struct {
	runs []*run
	// frozen runs, at the bottom, are being flushed, and so are kept apart from later ones.
	frozen int
}

// with puts r on top. Each run stays more than twice the size of the next, so there are few.
func (s stack) with(r *run) stack {
	n := len(s.runs)
	for ; n > s.frozen && len(s.runs[n-1].slots) <= 2*len(r.slots); n-- {
		r = merged(s.runs[n-1], r)
	}
	return stack{append(slices.Clip(s.runs[:n]), r), s.frozen}
}

// flattened merges the runs, and then top.
func (s stack) flattened(top *run) *run {
	for _, older := range slices.Backward(s.runs) {
		top = merged(older, top)
	}
	return top
}

// get returns the latest change to key.
func (s stack) get(key Key) (value []byte, deleted, changed bool) {
	for _, r := range slices.Backward(s.runs) {
		if i := r.search(key); i < len(r.slots) && Key(r.key(i)) == key {
			return r.value(i), r.slots[i].deleted, true
		}
	}
	return nil, false, false
}

// walk goes through a stack's changes in order, and gives only the latest to each key.
type walk struct {
	runs []*run
	at   []int

	more, deleted bool
	key, value    []byte
}

func (s stack) walkFrom(key Key) walk {
	w := walk{runs: s.runs, at: make([]int, len(s.runs))}
	for i, r := range s.runs {
		w.at[i] = r.search(key)
	}
	w.next()
	return w
}

func (w *walk) next() {
	last, passed := w.key, w.more
	w.more = false
	for i, r := range w.runs {
		if passed && w.at[i] < len(r.slots) && bytes.Equal(r.key(w.at[i]), last) {
			w.at[i]++
		}
		if at := w.at[i]; at < len(r.slots) && (!w.more || bytes.Compare(r.key(at), w.key) <= 0) {
			w.more, w.deleted, w.key, w.value = true, r.slots[at].deleted, r.key(at), r.value(at)
		}
	}
}
