package spill

import (
	"cmp"
	"errors"
	"os"

	"github.com/saipost/saipost/internal/refusal"
)

const (
	chunkSize = 1 << 20
	// inMemory bytes are used before there is a file, which then grows by at least growBy.
	inMemory = 16 << 20
	growBy   = 16 << 20

	alignment  = 8
	lengthBits = 28
	maxLength  = 1<<lengthBits - 1
	maxSize    = alignment << (64 - lengthBits)
)

// span is a place in the arena and a length.
type span uint64

func (s span) length() int { return int(s & maxLength) }

// arena hands out zeroed bytes, which never move and are not given back.
type arena struct {
	dir    string
	chunks [][]byte // each from a multiple of chunkSize to the end of the block that has it
	used   int64

	file     *os.File
	fileSize int64
	mapped   [][]byte
	failed   error
}

func (a *arena) bytes(s span) []byte {
	at := int64(s>>lengthBits) * alignment
	return a.chunks[at/chunkSize][at%chunkSize:][:s.length():s.length()]
}

// take unwinds the job if there is no room.
func (a *arena) take(length int) span {
	if size := int64(len(a.chunks)) * chunkSize; a.used+int64(length) >= size {
		if err := a.grow(size, (length/chunkSize+1)*chunkSize); err != nil {
			dir := cmp.Or(a.dir, os.TempDir()+" (TMPDIR names another folder)")
			a.failed = refusal.From(err).WithHint("Make room in %s, or let it be written.", dir)
			panic(a.failed)
		}
		a.used = size
	}
	s := span(a.used/alignment)<<lengthBits | span(length)
	a.used += int64(length+alignment-1) &^ (alignment - 1)
	return s
}

func (a *arena) grow(size int64, by int) (err error) {
	var block []byte
	switch {
	case by > maxLength || size+int64(max(by, growBy)) > maxSize:
		return errors.New("the temporary tables are over 512 GiB, or one of their values over 255 MiB")
	case size+int64(by) <= inMemory:
		block = make([]byte, by)
	default:
		block, err = a.extend(max(by, growBy))
	}
	for ; len(block) > 0; block = block[chunkSize:] {
		a.chunks = append(a.chunks, block)
	}
	return err
}
