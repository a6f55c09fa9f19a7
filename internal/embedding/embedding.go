// Package embedding has what a ledger and a database say to each other about vectors: a [Vector] is stored with the
// commit of its entry, and a [Search] ranks them.
package embedding

import "github.com/saipost/saipost/internal/storage/derived"

// Vector is the numbers that came with an entry, scaled to length 1.
type Vector struct {
	Space    string
	Position int64       // of the entry
	Owner    derived.Key // of the content that it is derived from, and is deleted with
	Values   []float32   // none if it only replaces
	Replaces *int64      // the position of one that does not count from this position on
}

// Near asks for the vectors of a space that are as long as one and have the greatest cosine with it.
// Of equals, it prefers the later.
type Near struct {
	Space  string
	To     []float32
	AsOf   int64 // what is replaced at or after this position still counts
	Before int64
	Limit  int
}

// Search returns the position and the values of each vector that is asked for, the nearest first.
type Search func(Near) ([]Vector, error)
