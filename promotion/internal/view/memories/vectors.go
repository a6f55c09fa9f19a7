package memories

import (
	"cmp"
	"encoding/binary"
	"math"
	"time"

	"github.com/saipost/saipost/internal/embedding"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
)

// Ranked is a Search that leaves a query by vector to a database, which was given what VectorOf returns.
type Ranked struct {
	*Search
	Nearest embedding.Search
}

// Recall implements [Recaller].
func (x Ranked) Recall(r *index.Reader, q recall.Query, now time.Time) (recall.Result, error) {
	a := newAsking(r, q, now)
	if a.gated() || q.ID != "" || len(q.Vector) == 0 {
		return x.Search.Recall(r, q, now)
	}
	matches, err := x.byCosine(r, q)
	if err == nil {
		a.best(matches, "", nil)
	}
	return a.result, err
}

// VectorOf returns how an entry changes the vectors that are searched, if it does.
func VectorOf(r *index.Reader, e index.Entry) (v embedding.Vector, changes bool) {
	replaced, searched := space{r.Space}.searched(e)
	if !searched {
		return v, false
	}
	_, vector := Text(r, e)
	v = embedding.Vector{Space: r.Name, Position: e.Position, Owner: r.ContentKey(e.Record.Content), Values: unit(vector)}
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
		stored := func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])) }
		best.offer(candidate{position, cosine(query, stored)})
	}
	return best.sorted()
}

// byCosine lets the database choose the candidates, and one more to show that the budget was reached.
// They are scored here, so that a score does not depend on how the database rounds.
func (x Ranked) byCosine(r *index.Reader, q recall.Query) ([]candidate, error) {
	query, size, best := unit(q.Vector), r.Size(), shortlist{most: q.Budget + 1}
	before := min(size, cmp.Or(q.Before, size))
	found, err := x.Nearest(embedding.Near{Space: r.Name, To: query, AsOf: size, Before: before, Limit: q.Budget + 1})
	for _, v := range found {
		// After a failover the database may have another log than this snapshot.
		if e := r.At(v.Position); recallable(e) && e.Space == r.Name && len(v.Values) == len(query) {
			best.offer(candidate{v.Position, cosine(query, func(i int) float32 { return v.Values[i] })})
		}
	}
	return best.sorted(), err
}
