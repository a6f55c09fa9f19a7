package derived

import (
	"bytes"
	"iter"

	bolt "go.etcd.io/bbolt"
)

// layers are the Tables of an Index: the changes of a batch, over those that are not flushed, over the file.
type layers struct {
	loose   *loose // nil except in a Batch
	gaps    gaps   // only in a Batch
	pending stack
	bucket  *bolt.Bucket // nil before the first flush
}

func (l *layers) Get(key Key) (value []byte, found bool) {
	if l.loose == nil {
		return l.lookUp(key)
	}
	if i, ok := l.loose.latest[key]; ok {
		return l.loose.notes[i].value, l.loose.notes[i].found
	}
	value, found = l.lookUp(key)
	l.loose.add(note{key: key, value: value, found: found})
	return value, found
}

func (l *layers) lookUp(key Key) (value []byte, found bool) {
	value, deleted, changed := l.pending.get(key)
	found = !deleted
	if !changed {
		value, found = chunkAt(l.bucket, []byte(key)).get(key)
	}
	if !found {
		return nil, false
	}
	return value, true
}

func (l *layers) Range(prefix, from Key) iter.Seq2[Key, []byte] {
	return func(yield func(Key, []byte) bool) {
		l.gather()
		if l.loose == nil || from != prefix {
			l.changesOverFile(prefix, from, func(key, value []byte, deleted bool) bool {
				return deleted || yield(Key(key), value)
			})
			return
		}
		// passed counts the deletions before the first key, and is negative once that has come.
		passed := 0
		l.changesOverFile(prefix, l.gaps.start(prefix), func(key, value []byte, deleted bool) bool {
			if !deleted {
				passed = -1
				return yield(Key(key), value)
			}
			if passed >= 0 {
				passed++
			}
			if passed > 0 && passed%minGap == 0 {
				l.gaps = l.gaps.with(gap{prefix, Key(key)})
			}
			return true
		})
	}
}

// changesOverFile visits in order the keys with a prefix, and the deletions that are not flushed, until visit says no.
func (l *layers) changesOverFile(prefix, from Key, visit func(key, value []byte, deleted bool) bool) {
	inside := func(key []byte) bool { return len(key) >= len(prefix) && Key(key[:len(prefix)]) == prefix }
	stored, changed := seek(l.bucket, from), l.pending.walkFrom(from)
	for stored.more || changed.more {
		if !changed.more || stored.more && bytes.Compare(stored.key, changed.key) < 0 {
			if !inside(stored.key) || !visit(stored.key, stored.value, false) {
				return
			}
			stored.next()
			continue
		}
		if !inside(changed.key) || !visit(changed.key, changed.value, changed.deleted) {
			return
		}
		if stored.more && bytes.Equal(stored.key, changed.key) {
			stored.next()
		}
		changed.next()
	}
}

func (l *layers) Put(key Key, value []byte) {
	l.gaps.fill(key)
	l.loose.add(note{key: key, value: value, found: true, written: true})
}

func (l *layers) Delete(key Key) { l.loose.add(note{key: key, written: true}) }

func (l *layers) Try(f func() error) error {
	pending, loose, before := l.pending, l.loose, *l.loose
	err := f()
	if err != nil && (l.loose != loose || loose.written != before.written) {
		l.pending, l.loose, l.gaps = pending, newLoose(), nil
		for _, n := range before.notes {
			l.loose.add(n)
		}
	}
	return err
}
