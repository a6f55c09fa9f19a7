package disktest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

const (
	// sectorSize is what a disk writes whole or not at all.
	sectorSize = 512
	// BlockSize is the unit in which a Disk hands out its space.
	BlockSize = 4096
)

// node is a file or, if it has names, a folder: what programs see of it, and what power loss would leave.
type node struct {
	names, stableNames map[string]*node

	data   []byte
	stable []byte            // never changed in place, so images share it
	dirty  map[int64]*sector // by number
	sizes  []int64           // that it has had since the last sync
	blocks map[int64]bool    // that take up space
	links  int
}

// sector is one that the disk may hold in any of the versions written since the last sync.
type sector struct {
	versions [][]byte
	// dropped is what Linux does when a sync fails: the page counts as clean, so no later sync writes it.
	dropped bool
}

func newFolder() *node { return &node{names: map[string]*node{}, stableNames: map[string]*node{}} }

func newFile(data []byte) *node {
	n := &node{data: bytes.Clone(data), stable: data, dirty: map[int64]*sector{}, blocks: map[int64]bool{}, links: 1}
	for block := int64(0); block*BlockSize < n.size(); block++ {
		n.blocks[block] = true
	}
	return n
}

func (n *node) size() int64 { return int64(len(n.data)) }

func resized(data []byte, size int64) []byte {
	next := make([]byte, size)
	copy(next, data)
	return next
}

func (n *node) write(b []byte, offset int64) {
	end := offset + int64(len(b))
	if end > n.size() {
		n.data, n.sizes = append(n.data, make([]byte, end-n.size())...), append(n.sizes, end)
	}
	copy(n.data[offset:], b)
	n.touch(offset, end)
}

func (n *node) truncate(size int64) {
	before := n.size()
	n.data, n.sizes = resized(n.data, size), append(n.sizes, size)
	n.touch(size, before)
}

func (n *node) touch(from, to int64) {
	for number := from / sectorSize; from < to && number*sectorSize < to; number++ {
		if n.dirty[number] == nil {
			n.dirty[number] = &sector{}
		}
		s := n.dirty[number]
		s.versions, s.dropped = append(s.versions, resized(n.data[min(number*sectorSize, n.size()):], sectorSize)), false
	}
}

func (n *node) sync() {
	if len(n.dirty)+len(n.sizes) == 0 {
		return
	}
	n.stable, n.sizes = resized(n.stable, n.size()), nil
	for number, s := range n.dirty {
		if !s.dropped {
			copy(n.stable[min(number*sectorSize, n.size()):], s.versions[len(s.versions)-1])
			delete(n.dirty, number)
		}
	}
}

func (n *node) failSync() {
	for _, s := range n.dirty {
		s.dropped = true
	}
}

// afterCrash keeps the size, and each unsynced sector, with the chance keep. A sector that never arrived reads as zeros.
func (n *node) afterCrash(random *rand.Rand, keep float64) []byte {
	if len(n.dirty)+len(n.sizes) == 0 {
		return n.stable
	}
	size := int64(len(n.stable))
	if len(n.sizes) > 0 && random.Float64() < keep {
		next := n.sizes[random.IntN(len(n.sizes))]
		if next > size && random.Float64() >= keep { // it grew only as far as the writing had come
			next = max(size, (size+random.Int64N(next-size))/sectorSize*sectorSize)
		}
		size = next
	}
	data := resized(n.stable, size)
	for _, number := range slices.Sorted(maps.Keys(n.dirty)) {
		if versions := n.dirty[number].versions; number*sectorSize < size && random.Float64() < keep {
			copy(data[number*sectorSize:], versions[random.IntN(len(versions))])
		}
	}
	return data
}
