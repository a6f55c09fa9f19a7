package derived

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// View is a snapshot of the index. The bytes that it returns die with it.
// Damage unwinds the caller, and the Read or Write around it returns ErrDamaged.
type View struct {
	pending *changes
	bucket  *bolt.Bucket // nil before the first flush
}

// Get returns the value at key.
func (v *View) Get(key Key) (value []byte, found bool) {
	if c, ok := v.pending.Get(change{key: key}); ok {
		return c.value, !c.deleted
	}
	if stored := v.seek(key); stored.more && stored.key == key {
		return stored.value, true
	}
	return nil, false
}

// Range yields, in order, the entries that start with prefix and are not before from.
// A Batch must not be changed while it is ranged over.
func (v *View) Range(prefix, from Key) iter.Seq2[Key, []byte] {
	from = max(from, prefix)
	return func(yield func(Key, []byte) bool) {
		stored, open := v.seek(from), true
		emit := func(key Key, value []byte) bool {
			open = strings.HasPrefix(string(key), string(prefix)) && yield(key, value)
			return open
		}
		v.pending.AscendGreaterOrEqual(change{key: from}, func(c change) bool {
			for ; stored.more && stored.key <= c.key; stored.next() {
				if stored.key != c.key && !emit(stored.key, stored.value) {
					return false
				}
			}
			if c.deleted {
				return strings.HasPrefix(string(c.key), string(prefix))
			}
			return emit(c.key, c.value)
		})
		for open && stored.more && emit(stored.key, stored.value) {
			stored.next()
		}
	}
}

// Digest hashes every entry, so that two indexes can be compared.
func (v *View) Digest() (digest [sha256.Size]byte) {
	h := sha256.New()
	for key, value := range v.Range("", coverKey.After()) {
		h.Write(Record(nil).Text(string(key)).Text(string(value)))
	}
	h.Sum(digest[:0])
	return digest
}

// cursor walks the file, checking each entry as it comes to it.
type cursor struct {
	bolt  *bolt.Cursor
	more  bool
	key   Key
	value []byte
}

// seek trusts a miss only if the entries on both sides of it are sound and in
// order. Either could be the one that was sought, with a spoilt key.
func (v *View) seek(key Key) (c cursor) {
	if v.bucket == nil {
		return c
	}
	c.bolt = v.bucket.Cursor()
	if c.load(c.bolt.Seek([]byte(key))); c.more && c.key == key {
		return c
	}
	before := cursor{bolt: c.bolt}
	if !c.more {
		before.load(c.bolt.Last())
	} else if before.load(c.bolt.Prev()); before.more {
		c.bolt.Next()
	} else {
		c.bolt.First()
	}
	if before.more && before.key >= key || c.more && c.key < key {
		panic("its entries are out of order")
	}
	return c
}

func (c *cursor) next() { c.load(c.bolt.Next()) }

func (c *cursor) load(key, stored []byte) {
	if c.more = key != nil; !c.more {
		return
	}
	size := len(stored) - crc32.Size
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(key, stored[:size]) {
		panic("an entry fails its checksum")
	}
	c.key, c.value = Key(key), stored[:size]
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func withChecksum(key Key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(value[:len(value):len(value)], checksum([]byte(key), value))
}

// Batch is a View that can be changed, and that sees its own changes.
type Batch struct {
	*View
	round int
	undo  []undo
}

type undo struct {
	key    Key
	before change
	had    bool
}

// Put sets the value at key, and keeps the slice.
func (b *Batch) Put(key Key, value []byte) { b.apply(change{key: key, value: value}) }

// Delete removes key.
func (b *Batch) Delete(key Key) { b.apply(change{key: key, deleted: true}) }

func (b *Batch) apply(c change) {
	c.round = b.round
	before, had := b.pending.ReplaceOrInsert(c)
	b.undo = append(b.undo, undo{c.key, before, had})
}

// Try calls f, and takes back its changes if it fails. Calls do not nest.
func (b *Batch) Try(f func() error) error {
	b.undo = b.undo[:0]
	err := f()
	for i := len(b.undo) - 1; err != nil && i >= 0; i-- {
		if u := b.undo[i]; u.had {
			b.pending.ReplaceOrInsert(u.before)
		} else {
			b.pending.Delete(change{key: u.key})
		}
	}
	return err
}
