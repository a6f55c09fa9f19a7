package derived

import (
	"bytes"
	"iter"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/crypto/blake2b"
)

// View is a snapshot of the index. The bytes that it returns die with it.
// Damage unwinds the caller, and the Read or Write around it returns ErrDamaged.
type View struct {
	loose   *loose // nil except in a Batch
	pending stack
	bucket  *bolt.Bucket // nil before the first flush
	tables  Tables       // if set, it stands in for all three
}

// Get returns the value at key.
func (v *View) Get(key Key) (value []byte, found bool) {
	if v.tables != nil {
		return v.tables.Get(key)
	} else if v.loose == nil {
		return v.lookUp(key)
	}
	if i, ok := v.loose.latest[key]; ok {
		return v.loose.notes[i].value, v.loose.notes[i].found
	}
	value, found = v.lookUp(key)
	v.loose.add(note{key: key, value: value, found: found})
	return value, found
}

func (v *View) lookUp(key Key) (value []byte, found bool) {
	if value, deleted, changed := v.pending.get(key); changed && !deleted {
		return value, true
	} else if changed {
		return nil, false
	}
	if value, found = chunkAt(v.bucket, []byte(key)).get(key); !found {
		return nil, false
	}
	return value, true
}

// Range yields, in order, the entries that start with prefix and are not before from.
// A Batch must not be changed while it is ranged over.
func (v *View) Range(prefix, from Key) iter.Seq2[Key, []byte] {
	from = max(from, prefix)
	if v.tables != nil {
		return v.tables.Range(prefix, from)
	}
	return func(yield func(Key, []byte) bool) {
		v.gather()
		inside := func(key []byte) bool { return len(key) >= len(prefix) && Key(key[:len(prefix)]) == prefix }
		stored, changed := seek(v.bucket, from), v.pending.walkFrom(from)
		for stored.more || changed.more {
			if !changed.more || stored.more && bytes.Compare(stored.key, changed.key) < 0 {
				if !inside(stored.key) || !yield(Key(stored.key), stored.value) {
					return
				}
				stored.next()
				continue
			}
			if !inside(changed.key) || !changed.deleted && !yield(Key(changed.key), changed.value) {
				return
			}
			if stored.more && bytes.Equal(stored.key, changed.key) {
				stored.next()
			}
			changed.next()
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
