package memories

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
)

// Nearest is a database's search of the vectors that VectorOf gave it.
type Nearest func(logstore.Near) ([]logstore.Vector, error)

// VectorOf returns how an entry changes the vectors that are searched, if it does.
func VectorOf(r *index.Reader, e index.Entry) (v logstore.Vector, changes bool) {
	replaced, searched := space{r.Space}.searched(e)
	if !searched {
		return v, false
	}
	_, vector := Text(r, e)
	v = logstore.Vector{List: r.Name, Position: e.Position, Owner: r.ContentKey(e.Record.Content), Values: unit(vector)}
	if replaced != nil {
		v.Replaces = &replaced.Position
	}
	return v, len(vector) > 0 || replaced != nil
}

func unit(vector []float32) []float32 {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	scaled := make([]float32, len(vector))
	for i, x := range vector {
		scaled[i] = float32(float64(x) / math.Sqrt(squares))
	}
	return scaled
}

// cosine is of two vectors of length 1.
func cosine(query []float32, other func(i int) float32) float64 {
	var sum float32
	for i, x := range query {
		sum += x * other(i)
	}
	return float64(sum)
}

// byCosine compares with every vector of the same length.
func (p postings) byCosine(vector []float32, before int64, most int) []candidate {
	query, best := unit(vector), shortlist{most: most}
	for position, data := range p.newest(p.vectors(len(vector)), before) {
		best.offer(candidate{position, cosine(query, func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])) })})
	}
	return best.sorted()
}

// byCosine lets the database choose the candidates, and one more to show that the budget was reached.
// They are scored here, so that a score does not depend on how the database rounds.
func (nearest Nearest) byCosine(r *index.Reader, q recall.Query) ([]candidate, error) {
	query, size, best := unit(q.Vector), index.TreeOf(r.View).Size(), shortlist{most: q.Budget + 1}
	found, err := nearest(logstore.Near{List: r.Name, To: query, AsOf: size, Before: min(size, cmp.Or(q.Before, size)), Limit: q.Budget + 1})
	for _, v := range found {
		// After a failover the database may have another log than this snapshot.
		if e := r.At(v.Position); recallable(e) && e.Space == r.Name && len(v.Values) == len(query) {
			best.offer(candidate{v.Position, cosine(query, func(i int) float32 { return v.Values[i] })})
		}
	}
	return best.sorted(), err
}
