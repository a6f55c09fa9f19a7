package derived

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// The file divides all possible keys among chunks. A chunk has the entries
// past its low bound and up to its high one, which is its key in bbolt. Its
// value is the low bound, the entries, and a checksum of all three. So one
// sound chunk proves both what is there and what is not.
//
// An entry is three lengths (of what its key shares with the key before, of
// the rest of its key, and of its value), then that rest and the value.
const (
	// chunkSize is small enough to search from its start, and to fill a page with little left over.
	chunkSize = 640
	// lastBound is past every table.
	lastBound = "\xff"
)

// castagnoli takes longer to make than a short command should wait.
var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(high, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(high, castagnoli()), castagnoli(), body)
}

type chunk struct{ low, high, entries []byte }

func chunkOf(high, stored []byte) chunk {
	size := len(stored) - crc32.Size
	if size < 0 || binary.BigEndian.Uint32(stored[size:]) != checksum(high, stored[:size]) {
		panic(corrupt("a chunk is missing, or fails its checksum"))
	}
	lowSize, rest := cutLength(stored[:size])
	return chunk{rest[:lowSize], high, rest[lowSize:]}
}

func (c chunk) isLast() bool { return string(c.high) == lastBound }

func cutLength(b []byte) (length int, rest []byte) {
	if b[0] < 0x80 {
		return int(b[0]), b[1:]
	}
	n, size := binary.Uvarint(b)
	return int(n), b[size:]
}

// cutEntry takes the first entry off the chunk.
func (c *chunk) cutEntry() (shared int, rest, value []byte) {
	shared, b := cutLength(c.entries)
	restSize, b := cutLength(b)
	valueSize, b := cutLength(b)
	end := restSize + valueSize
	c.entries = b[end:]
	return shared, b[:restSize], b[restSize:end:end]
}

func sharedBy[K ~string | ~[]byte](a []byte, b K) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// get puts no key together: an entry can match only if it shares with the one before just what that shared with key.
func (c chunk) get(key Key) (value []byte, found bool) {
	for matched := 0; len(c.entries) > 0; {
		shared, rest, value := c.cutEntry()
		if shared < matched {
			break
		} else if shared == matched {
			if Key(rest) >= key[matched:] {
				return value, Key(rest) == key[matched:]
			}
			matched += sharedBy(rest, key[matched:])
		}
	}
	return nil, false
}

// cursor walks the file, checking each chunk as it comes to it.
type cursor struct {
	bolt *bolt.Cursor
	chunk

	more       bool
	key, value []byte // key is overwritten by the next
}

// chunkAt goes to the chunk in which key belongs. bucket is nil before the first flush.
func chunkAt(bucket *bolt.Bucket, key []byte) (c cursor) {
	if bucket == nil {
		return cursor{chunk: chunk{high: []byte(lastBound)}}
	}
	c.chunk = chunkOf(c.boltSeek(bucket, key))
	if len(c.low) > 0 && bytes.Compare(key, c.low) <= 0 || bytes.Compare(key, c.high) > 0 {
		panic(corrupt("a chunk is missing, or out of order"))
	}
	return c
}

func (c *cursor) boltSeek(bucket *bolt.Bucket, key []byte) (high, stored []byte) {
	defer blameFile()
	c.bolt = bucket.Cursor()
	return c.bolt.Seek(key)
}

func (c *cursor) boltNext() (high, stored []byte) {
	defer blameFile()
	return c.bolt.Next()
}

func (c *cursor) nextChunk() {
	next := chunkOf(c.boltNext())
	if !bytes.Equal(next.low, c.high) {
		panic(corrupt("a chunk is missing, or out of order"))
	}
	c.chunk = next
}

// nextInChunk reports whether the chunk had another entry.
func (c *cursor) nextInChunk() bool {
	if c.more = len(c.entries) > 0; c.more {
		shared, rest, value := c.cutEntry()
		c.key, c.value = append(c.key[:shared], rest...), value
	}
	return c.more
}

func (c *cursor) next() {
	for !c.nextInChunk() && !c.isLast() {
		c.nextChunk()
	}
}

// seek goes to the first entry that is not before key.
func seek(bucket *bolt.Bucket, key Key) cursor {
	c := chunkAt(bucket, []byte(key))
	for c.next(); c.more && Key(c.key) < key; {
		c.next()
	}
	return c
}
