package derived

import (
	"iter"
	"strings"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/crypto/blake2b"
)

// View is a snapshot of the index. The bytes that it returns die with it.
// Damage unwinds the caller, and the Read or Write around it returns ErrDamaged.
type View struct {
	pending *changes
	bucket  *bolt.Bucket // nil before the first flush
	tables  Tables       // if set, it stands in for both
}

// Get returns the value at key.
func (v *View) Get(key Key) (value []byte, found bool) {
	if v.tables != nil {
		return v.tables.Get(key)
	}
	if c, ok := v.pending.Get(change{key: key}); ok {
		return c.value, !c.deleted
	}
	if stored := seek(v.bucket, key); stored.more && stored.key == key {
		return stored.value, true
	}
	return nil, false
}

// Range yields, in order, the entries that start with prefix and are not before from.
// A Batch must not be changed while it is ranged over.
func (v *View) Range(prefix, from Key) iter.Seq2[Key, []byte] {
	from = max(from, prefix)
	if v.tables != nil {
		return v.tables.Range(prefix, from)
	}
	return func(yield func(Key, []byte) bool) {
		stored, open := seek(v.bucket, from), true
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
func (v *View) Digest() (digest [blake2b.Size256]byte) {
	h, _ := blake2b.New256(nil) // only a key can be refused
	var entry Record
	for key, value := range v.Range("", coverKey.After()) {
		entry = entry[:0].Text(string(key)).Int(int64(len(value))).Raw(value)
		h.Write(entry)
	}
	h.Sum(digest[:0])
	return digest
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
	if b.tables != nil && c.deleted {
		b.tables.Delete(c.key)
		return
	} else if b.tables != nil {
		b.tables.Put(c.key, c.value)
		return
	}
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
