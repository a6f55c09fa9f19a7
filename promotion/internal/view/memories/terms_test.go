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
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
)

// everyMatch scores each text by the formula of spec/views.md, and sorts them all.
func everyMatch(texts map[int64][]string, query []string, before int64) (all []candidate) {
	var average, total float64
	for _, terms := range texts {
		average += float64(max(len(terms), 50)) / float64(len(texts))
	}
	matches := map[int64]float64{}
	for _, term := range query {
		times := map[int64]float64{}
		for position, terms := range texts {
			for _, has := range terms {
				if has == term && (before == 0 || position < before) {
					times[position]++
				}
			}
		}
		weight := math.Log(float64(len(texts)+1) / (float64(len(times)) + 0.5))
		for position, n := range times {
			length := classLengths[classOf(len(texts[position]))]
			matches[position] += weight * n / (n + 1.2*(0.25+0.75*length/average))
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
	zipf := rand.NewZipf(random, 1.1, 1, 500)
	draw := func(count int) (terms []string) {
		for range count {
			terms = append(terms, fmt.Sprint("w", zipf.Uint64()))
		}
		return terms
	}
	anywhere := func() int64 { // about the ends of blocks
		return random.Int64N(4)*blockSize + (blockSize-100+random.Int64N(200))%blockSize
	}
	texts := map[int64][]string{}
	check := func(p postings, query []string, before int64, most int) {
		want := everyMatch(texts, query, before)
		got := p.matcher(words.Ask(strings.Join(query, " ")), before).best(most)
		testrig.Equal(t, fmt.Sprint("candidates for ", query), len(got), min(most, len(want)))
		testrig.Equal(t, "in order", slices.IsSortedFunc(got, candidate.compare), true)
		matches := map[int64]float64{}
		for _, c := range want {
			matches[c.position] = c.match
		}
		for i, c := range got {
			if math.Abs(c.match-want[i].match) > 1e-9 || math.Abs(c.match-matches[c.position]) > 1e-9 {
				t.Fatalf("%v before %d: candidate %d is %v, not %v", query, before, i, c, want[i])
			}
		}
	}
	testrig.Must(t, derived.Scratch().Write(func(b *derived.Batch) error {
		p := postings{b.View, "main"}
		for range 6 {
			changes := p.changes()
			for range 100 {
				position := anywhere()
				if texts[position] != nil {
					changes.remove(position, words.Index(strings.Join(texts[position], " ")))
				}
				texts[position] = draw(1 + random.IntN(90))
				changes.add(position, words.Index(strings.Join(texts[position], " ")))
			}
			changes.write(b)
			for i := range 20 {
				query := slices.Compact(slices.Sorted(slices.Values(draw(1 + i%5))))
				before := []int64{0, anywhere(), anywhere(), -1, math.MaxInt64}[random.IntN(5)]
				check(p, query, before, 1<<random.IntN(10))
			}
		}
		testrig.Equal(t, "in another space", len(postings{b.View, "other"}.matcher(words.Ask("w0"), 0).best(10)), 0)
		return nil
	}))
}

func TestALengthIsKeptToWithinTwoPercent(t *testing.T) {
	for length := minLength; length < recall.MaxText; length += 7 {
		if kept := classLengths[classOf(length)]; math.Abs(kept/float64(length)-1) > 0.02 {
			t.Fatalf("%d is kept as %g", length, kept)
		}
	}
}
