package index

import (
	"github.com/saipost/saipost/internal/storage/derived"
	"golang.org/x/mod/sumdb/tlog"
)

// Tree reads the Merkle tree.
type Tree struct{ *derived.View }

// Size is the number of leaves.
func (t Tree) Size() int64 { return Number(t.View, sizeKey) }

// ReadHashes implements tlog.HashReader.
func (t Tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		value, _ := t.Get(hashTable.Int(index))
		hashes[i] = tlog.Hash(value)
	}
	return hashes, nil
}

// TreeOf returns the tree in a view.
func TreeOf(v *derived.View) Tree { return Tree{v} }
