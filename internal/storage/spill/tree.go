package spill

import (
	"encoding/binary"
	"iter"
	"strings"
	"unsafe"

	"github.com/saipost/saipost/internal/storage/derived"
)

const (
	fanout   = 42 // for nodes of 2 KiB
	headSize = 32
)

// head is the start of a key, padded with zeros, as numbers that sort as it does.
type head [headSize / 8]uint64

type slot struct {
	head  head
	key   span // only a length, if the head has all of it
	value span // in an inner node, the child with the keys from this one on
}

// node holds no pointer, so it can lie in the arena.
type node struct {
	count, lastPut int
	next           slot // in a leaf, the one that follows, if any, under the first key that belongs there
	slots          [fanout]slot
}

// tree is a B+tree that implements derived.Tables. Its nodes are never merged, and no value is overwritten.
type tree struct {
	arena
	root   span
	height int // of inner nodes
}

func (t *tree) newNode() span { return t.take(int(unsafe.Sizeof(node{}))) }

func (t *tree) node(s span) *node { return (*node)(unsafe.Pointer(&t.bytes(s)[0])) }

type sought struct {
	head head
	key  derived.Key
}

func seeking(key derived.Key) sought {
	var padded [headSize]byte
	copy(padded[:], key)
	s := sought{key: key}
	for i := range s.head {
		s.head[i] = binary.BigEndian.Uint64(padded[8*i:])
	}
	return s
}

// compare is negative if the slot's key is before the one that is sought.
func (t *tree) compare(s *slot, k *sought) int {
	for i := range s.head {
		if s.head[i] < k.head[i] {
			return -1
		} else if s.head[i] > k.head[i] {
			return 1
		}
	}
	if s.key.length() <= headSize {
		return s.key.length() - len(k.key)
	}
	switch key := t.bytes(s.key); {
	case string(key) < string(k.key):
		return -1
	case string(key) > string(k.key):
		return 1
	}
	return 0
}

// search returns the first slot that is not before k.
func (t *tree) search(n *node, k *sought) (i int, found bool) {
	for end := n.count; i < end; {
		middle := (i + end) >> 1
		switch order := t.compare(&n.slots[middle], k); {
		case order < 0:
			i = middle + 1
		case order > 0:
			end = middle
		default:
			return middle, true
		}
	}
	return i, false
}

// child returns the last slot of an inner node that is not past k. Its first never is.
func (t *tree) child(n *node, k *sought) int {
	i, found := t.search(n, k)
	if !found {
		i--
	}
	return i
}

func (t *tree) find(key derived.Key) (leaf *node, i int, found bool) {
	k, n := seeking(key), t.node(t.root)
	for range t.height {
		n = t.node(n.slots[t.child(n, &k)].value)
	}
	i, found = t.search(n, &k)
	return n, i, found
}

func (t *tree) keyOf(s *slot) derived.Key {
	if s.key.length() > headSize {
		return derived.Key(t.bytes(s.key))
	}
	var padded [headSize]byte
	for i, part := range s.head {
		binary.BigEndian.PutUint64(padded[8*i:], part)
	}
	return derived.Key(padded[:s.key.length()])
}

func (t *tree) Get(key derived.Key) ([]byte, bool) {
	if leaf, i, found := t.find(key); found {
		return t.bytes(leaf.slots[i].value), true
	}
	return nil, false
}

func (t *tree) Range(prefix, from derived.Key) iter.Seq2[derived.Key, []byte] {
	return func(yield func(derived.Key, []byte) bool) {
		leaf, i, _ := t.find(from)
		for {
			for ; i < leaf.count; i++ {
				key := t.keyOf(&leaf.slots[i])
				if !strings.HasPrefix(string(key), string(prefix)) || !yield(key, t.bytes(leaf.slots[i].value)) {
					return
				}
			}
			// Emptied leaves of other tables are not walked.
			if leaf.next.value == 0 || !strings.HasPrefix(string(t.keyOf(&leaf.next)), string(prefix)) {
				return
			}
			leaf, i = t.node(leaf.next.value), 0
		}
	}
}

// Try takes nothing back: a job whose fold fails gives up its tables.
func (*tree) Try(f func() error) error { return f() }

func (t *tree) Delete(key derived.Key) {
	if leaf, i, found := t.find(key); found {
		copy(leaf.slots[i:], leaf.slots[i+1:leaf.count])
		leaf.count--
	}
}

func (t *tree) Put(key derived.Key, value []byte) {
	k, stored := seeking(key), t.take(len(value))
	copy(t.bytes(stored), value)
	right, split := t.put(t.node(t.root), t.height, &k, stored)
	if split {
		left := slot{value: t.root} // under the empty key
		t.root, t.height = t.newNode(), t.height+1
		*t.node(t.root) = node{count: 2, slots: [fanout]slot{left, right}}
	}
}

// put returns, if n was split, the slot that its parent needs for the new node.
func (t *tree) put(n *node, height int, k *sought, value span) (right slot, split bool) {
	if height > 0 {
		i := t.child(n, k)
		right, split = t.put(t.node(n.slots[i].value), height-1, k, value)
		if !split {
			return right, false
		}
		return t.insert(n, i+1, right)
	}
	i, found := t.search(n, k)
	if found {
		n.slots[i].value = value
		return right, false
	}
	s := slot{k.head, span(len(k.key)), value}
	if len(k.key) > headSize {
		s.key = t.take(len(k.key))
		copy(t.bytes(s.key), k.key)
	}
	return t.insert(n, i, s)
}

func (t *tree) insert(n *node, i int, s slot) (right slot, split bool) {
	copy(n.slots[i+1:], n.slots[i:n.count])
	ascending := i == n.lastPut+1
	n.slots[i], n.count, n.lastPut = s, n.count+1, i
	if n.count < fanout {
		return right, false
	}
	keep := fanout / 2
	if ascending { // a table that grows at its end would leave its nodes half empty
		keep = max(keep, i)
	}
	at := t.newNode()
	other := t.node(at)
	other.count, other.lastPut, other.next = copy(other.slots[:], n.slots[keep:]), i-keep, n.next
	n.count, n.next = keep, slot{other.slots[0].head, other.slots[0].key, at}
	return n.next, true
}
