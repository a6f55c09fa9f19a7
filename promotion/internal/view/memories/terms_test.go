package memories

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/testrig"
)

// everyMatch scores each text by the formula of spec/views.md, and sorts them all.
func everyMatch(texts map[int64][]string, query []string, before int64) (all []candidate) {
	matches, total := map[int64]float64{}, 0.0
	for _, term := range query {
		var with []int64
		for position, terms := range texts {
			if (before == 0 || position < before) && slices.Contains(terms, term) {
				with = append(with, position)
			}
		}
		weight := math.Log(1 + float64(len(texts))/float64(max(1, len(with))))
		for _, position := range with {
			matches[position] += weight
		}
		total += weight
	}
	for _, position := range slices.Backward(slices.Sorted(maps.Keys(matches))) {
		all = append(all, candidate{position, matches[position] / total})
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.match, a.match) })
	return all
}

func TestTheShortlistIsTheStartOfAllMatchesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(testrig.Seed(t), 1))
	zipf := rand.NewZipf(random, 1.1, 1, 50)
	draw := func(count int) (terms []string) {
		for range count {
			terms = append(terms, fmt.Sprint("w", zipf.Uint64()))
		}
		slices.Sort(terms)
		return slices.Compact(terms)
	}
	anywhere := func() int64 { return random.Int64N(4)*blockSize + (blockSize-300+random.Int64N(600))%blockSize } // about the ends of blocks
	texts := map[int64][]string{}
	testrig.Must(t, derived.Scratch().Write(func(b *derived.Batch) error {
		p := postings{b.View, "main"}
		for range 10 {
			changes := termChanges{p, map[termInBlock]*offsets{}}
			for range 200 {
				position := anywhere()
				for _, term := range texts[position] {
					changes.set(term, position, false)
				}
				texts[position] = draw(5)
				for _, term := range texts[position] {
					changes.set(term, position, true)
				}
			}
			changes.write(b)
			b.Put(countTable.Name("main"), derived.Record(nil).Int(int64(len(texts))))
			for i := range 30 {
				query, before, most := draw(1+i%5), []int64{0, anywhere(), anywhere(), -1, math.MaxInt64}[random.IntN(5)], 1<<random.IntN(12)
				want := everyMatch(texts, query, before)
				testrig.Equal(t, fmt.Sprint(query, before, most), fmt.Sprint(p.byWords(strings.Join(query, " "), before, most)), fmt.Sprint(want[:min(most, len(want))]))
			}
		}
		testrig.Equal(t, "in another space", len(postings{b.View, "other"}.byWords("w0", 0, 10)), 0)
		return nil
	}))
}
