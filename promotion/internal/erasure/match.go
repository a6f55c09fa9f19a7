package erasure

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"iter"

	"github.com/saipost/saipost/envelope"
)

// tag is a passage under a key.
type tag [aes.BlockSize]byte

// key hides passages from whoever lacks it. It is for one goroutine.
type key struct {
	block   cipher.Block
	scratch tag
}

func newKey(seed []byte) *key {
	secret := sha256.Sum256(seed)
	block, _ := aes.NewCipher(secret[:]) // the size is right
	return &key{block: block}
}

// keyOf derives the key of a space from the office's, which is in no export and by default in no backup.
func keyOf(office envelope.SigningKey, space string) *key {
	return newKey(office.Sign("SAIPOST-ERASED-TEXT-1", []byte(space)))
}

func (k *key) tag(sum uint64, words int) tag {
	binary.BigEndian.PutUint64(k.scratch[:], sum)
	binary.BigEndian.PutUint64(k.scratch[8:], uint64(words))
	k.block.Encrypt(k.scratch[:], k.scratch[:])
	return k.scratch
}

// start is what a passage is filed under: a little of its first word.
func (k *key) start(first uint64) uint16 {
	t := k.tag(first, 0)
	return binary.BigEndian.Uint16(t[:])
}

// sought is the passages of one start and one length, each with whatever its finder wants to know of it.
type sought[T any] struct {
	words int
	shift uint64 // radix to the power of words
	tags  map[tag][]T
}

// matcher finds passages in a text in one pass.
type matcher[T any] struct {
	key     *key
	byStart map[uint16][]*sought[T]
	// load, if set, adds the passages of a start when that is first met.
	load func(start uint16)
}

func newMatcher[T any](k *key) *matcher[T] {
	return &matcher[T]{key: k, byStart: map[uint16][]*sought[T]{}}
}

func (m *matcher[T]) seek(p passage, about T) {
	if p.words > 0 {
		m.add(m.key.start(p.first), p.words, m.key.tag(p.sum, p.words), about)
	}
}

func (m *matcher[T]) add(start uint16, words int, t tag, about T) {
	for _, group := range m.byStart[start] {
		if group.words == words {
			group.tags[t] = append(group.tags[t], about)
			return
		}
	}
	group := &sought[T]{words: words, shift: 1, tags: map[tag][]T{t: {about}}}
	for factor, n := uint64(radix), words; n > 0; factor, n = factor*factor, n/2 {
		if n%2 == 1 {
			group.shift *= factor
		}
	}
	m.byStart[start] = append(m.byStart[start], group)
}

func (m *matcher[T]) startingWith(w word) []*sought[T] {
	start := m.key.start(w.hash)
	if _, loaded := m.byStart[start]; !loaded && m.load != nil {
		m.byStart[start] = nil
		m.load(start)
	}
	return m.byStart[start]
}

// extent is how much of a text a passage is.
type extent int

const (
	partOfALine extent = iota
	wholeLines
	wholeText
)

// match is a passage at its place in a text.
type match[T any] struct {
	about    T
	extent   extent
	from, to int
}

// begun is a place where some passages may start.
type begun[T any] struct {
	*sought[T]
	first  word
	before uint64 // the sum of the words before it
}

func (m *matcher[T]) in(text string) iter.Seq[match[T]] {
	return func(yield func(match[T]) bool) {
		var sum uint64
		count := 0
		due := map[int][]begun[T]{} // by the count of words at their end
		for w := range wordsOf(text) {
			for _, group := range m.startingWith(w) {
				if group.words <= len(text)-w.from {
					due[count+group.words] = append(due[count+group.words], begun[T]{group, w, sum})
				}
			}
			sum = sum*radix + w.hash
			count++
			for _, b := range due[count] {
				found := match[T]{from: b.first.from, to: w.to}
				if w.ends && b.words == count {
					found.extent = wholeText
				} else if b.first.opens && w.closes {
					found.extent = wholeLines
				}
				for _, found.about = range b.tags[m.key.tag(sum-b.before*b.shift, b.words)] {
					if !yield(found) {
						return
					}
				}
			}
			delete(due, count)
		}
	}
}
