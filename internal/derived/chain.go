package derived

import (
	"encoding/binary"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// In the file, a value is followed by a link, which is the checksum of the next
// key, and then by a checksum of all that and its own key. So a changed entry
// fails by itself, and a vanished one breaks the link of the entry before it.
// The cover is always the first.
const trailerSize = 2 * crc32.Size

// linkTo is zero for the empty key, which stands for the end.
func linkTo(next Key) uint32 { return crc32.ChecksumIEEE([]byte(next)) }

func checksum(key, linked []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, linked)
}

// entry is a sound entry of the file. The zero value is the end.
type entry struct {
	more  bool
	key   Key
	value []byte
	link  uint32
}

func entryOf(key, stored []byte) entry {
	if key == nil {
		return entry{}
	}
	size := len(stored) - trailerSize
	if size < 0 || binary.BigEndian.Uint32(stored[size+crc32.Size:]) != checksum(key, stored[:size+crc32.Size]) {
		panic("an entry fails its checksum")
	}
	return entry{true, Key(key), stored[:size], binary.BigEndian.Uint32(stored[size:])}
}

func (e entry) stored() []byte {
	linked := binary.BigEndian.AppendUint32(append(make([]byte, 0, len(e.value)+trailerSize), e.value...), e.link)
	return binary.BigEndian.AppendUint32(linked, checksum([]byte(e.key), linked))
}

func (e entry) mustPrecede(next entry) {
	if e.link != linkTo(next.key) {
		panic("an entry is missing, or out of order")
	}
}

// cursor walks the file, checking each entry as it comes to it.
type cursor struct {
	bolt *bolt.Cursor
	entry
}

// seek goes to the first entry that is not before key.
func seek(bucket *bolt.Bucket, key Key) (c cursor) {
	if c = land(bucket, key); c.bolt != nil && (!c.more || c.key != key) {
		c.before(key)
	}
	return c
}

func land(bucket *bolt.Bucket, key Key) (c cursor) {
	if bucket != nil {
		c.bolt = bucket.Cursor()
		c.entry = entryOf(c.bolt.Seek([]byte(key)))
	}
	return c
}

// before returns the entry before key, once it has proved that nothing between that and the cursor is missing.
func (c *cursor) before(key Key) (before entry) {
	if !c.more {
		before = entryOf(c.bolt.Last())
	} else if before = entryOf(c.bolt.Prev()); before.more {
		c.bolt.Next()
	} else {
		c.bolt.First()
	}
	if before.more && before.key >= key || c.more && c.key < key || !before.more && c.key != coverKey {
		panic("its entries are out of order")
	}
	if before.more {
		before.mustPrecede(c.entry)
	}
	return before
}

func (c *cursor) next() {
	next := entryOf(c.bolt.Next())
	c.mustPrecede(next)
	c.entry = next
}

// relink returns, in order, the writes that apply the cover and the changes to
// bucket and keep its chain whole. bucket is nil before the first flush.
func relink(bucket *bolt.Bucket, cover []byte, pending *changes) (writes []change) {
	var last entry    // the latest entry that stays, which waits for its link
	var changed bool  // whether last must be written in any case
	var beyond cursor // the first old entry past the changes so far
	link := func(next Key) {
		if to := linkTo(next); last.more && (changed || last.link != to) {
			last.link = to
			writes = append(writes, change{key: last.key, value: last.stored()})
		}
	}
	apply := func(c change) bool {
		if bucket != nil && (!last.more || beyond.more && beyond.key < c.key) {
			link(beyond.key)
			beyond = land(bucket, c.key)
			last, changed = beyond.before(c.key), false
		}
		if beyond.more && beyond.key == c.key {
			if beyond.next(); c.deleted {
				writes = append(writes, c)
			}
		}
		if !c.deleted {
			link(c.key)
			last, changed = entry{more: true, key: c.key, value: c.value}, true
		}
		return true
	}
	apply(change{key: coverKey, value: cover})
	pending.Ascend(apply)
	link(beyond.key)
	return writes
}
