package derived

import (
	"bytes"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// write replaces the chunk with this high bound, or removes it if stored is nil.
type write struct{ high, stored []byte }

// rewriter works out what a flush writes.
type rewriter struct {
	changes *run
	applied int
	writes  []write

	// The entries of the chunks in hand, with the changes applied, and how much each shares with the one before.
	held   run
	shared []int
	size   int // about what they take in the file

	key, body []byte // scratch
}

// rewrite returns, in order, the writes that apply changes to bucket.
func rewrite(bucket *bolt.Bucket, changes *run) []write {
	w := rewriter{changes: changes}
	for w.applied < len(changes.slots) {
		c := chunkAt(bucket, changes.key(w.applied))
		low := c.low
		w.held, w.shared, w.size, c.key = run{w.held.data[:0], w.held.slots[:0]}, w.shared[:0], 0, w.key
		for w.take(&c); w.size < chunkSize/4 && !c.isLast(); w.take(&c) { // too little is left for a chunk of its own
			w.writes = append(w.writes, write{high: bytes.Clone(c.high)})
			c.nextChunk()
		}
		w.divide(low, c.high)
		w.key = c.key
	}
	return w.writes
}

// take holds the entries of the cursor's chunk, and the changes that belong in it.
func (w *rewriter) take(c *cursor) {
	c.nextInChunk()
	for ; w.applied < len(w.changes.slots); w.applied++ {
		key := w.changes.key(w.applied)
		if !c.isLast() && bytes.Compare(key, c.high) > 0 {
			break
		}
		for ; c.more; c.nextInChunk() {
			if order := bytes.Compare(c.key, key); order > 0 {
				break
			} else if order < 0 {
				w.hold(c.key, c.value)
			}
		}
		if !w.changes.slots[w.applied].deleted {
			w.hold(key, w.changes.value(w.applied))
		}
	}
	for ; c.more; c.nextInChunk() {
		w.hold(c.key, c.value)
	}
}

func (w *rewriter) hold(key, value []byte) {
	const lengths = 3
	shared := 0
	if n := len(w.shared); n > 0 {
		shared = sharedBy(w.held.key(n-1), key)
	}
	w.held.add(key, value, false)
	w.shared, w.size = append(w.shared, shared), w.size+lengths+len(key)-shared+len(value)
}

// divide writes what is held as chunks of about one size, which together have these bounds.
func (w *rewriter) divide(low, high []byte) {
	each := w.size / (1 + w.size/chunkSize)
	for i, count := 0, len(w.shared); ; {
		w.body = append(binary.AppendUvarint(w.body[:0], uint64(len(low))), low...)
		for first, start := i, len(w.body); i < count; i++ {
			full := i > first && len(w.body)-start >= each
			smallLast := i == count-1 && len(w.held.value(i)) < each // it gets no chunk of its own
			if full && !smallLast {
				break
			}
			shared := w.shared[i]
			if i == first {
				shared = 0
			}
			w.body = appendEntry(w.body, shared, w.held.key(i)[shared:], w.held.value(i))
		}
		if i == count {
			w.put(high)
			return
		}
		low = w.held.key(i - 1)
		w.put(low)
	}
}

func appendEntry(b []byte, shared int, rest, value []byte) []byte {
	for _, length := range [...]int{shared, len(rest), len(value)} {
		b = binary.AppendUvarint(b, uint64(length))
	}
	return append(append(b, rest...), value...)
}

func (w *rewriter) put(high []byte) {
	w.body = binary.BigEndian.AppendUint32(w.body, checksum(high, w.body))
	w.writes = append(w.writes, write{bytes.Clone(high), bytes.Clone(w.body)})
}
