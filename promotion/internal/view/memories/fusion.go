package memories

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// fusedDepth is how many hits of each search are fused. It is the same for every page, so that pages agree.
	fusedDepth = 50
	// rankOffset is the k of reciprocal rank fusion. At 3, the first hit of either search is among the first ten.
	// At the usual 60 it would follow every item that both searches find, however poorly.
	rankOffset = 3
	// minSimilarity is the least cosine that is a hit.
	minSimilarity = 0.2
)

// fused answers a query that has both words and their meaning.
func (x *Search) fused(r *index.Reader, q recall.Query, now time.Time) (recall.Result, error) {
	wanted := q.Offset + q.Limit + 1 // one more shows that the list is cut
	each := q
	each.Meaning, each.Offset, each.Hop, each.HopConflicts = nil, 0, false, false
	each.Limit = max(fusedDepth, wanted)
	result, err := x.Recall(r, each, now)
	if err != nil {
		return result, err
	}
	each.Limit = fusedDepth
	var byMeaning recall.Result
	err = x.useMeanings(r, func(m meanings) {
		byMeaning = m.nearest(each, *q.Meaning, now)
		m.measure(result.Items, *q.Meaning)
		m.measure(byMeaning.Items, *q.Meaning)
	})
	if err != nil {
		return result, err
	}
	hits := fuse(q.Text, result.Items, byMeaning.Items)
	hits = hits[:min(len(hits), wanted)]
	if q.Hop || q.HopConflicts {
		a := newAsking(r, q, now)
		for _, hit := range hits {
			for _, same := range append([]recall.Copy{hit.AsCopy()}, hit.Copies...) {
				first, _ := a.s.named(same.ID)
				a.judged[first.ID] = true
			}
		}
		hits = append(hits, top(a.neighbours(hits), wanted-len(hits))...)
	}
	result.More = len(hits) == wanted
	result.Items = hits[min(len(hits), q.Offset):min(len(hits), wanted-1)]
	result.Compared = byMeaning.Compared
	result.Considered = max(result.Considered, byMeaning.Considered, len(hits))
	for denial, count := range byMeaning.Denied { // both may have counted one item
		result.Denied[denial] = max(result.Denied[denial], count)
	}
	return result, nil
}

// nearest answers a query by the meaning alone.
func (m meanings) nearest(q recall.Query, meaning recall.Meaning, now time.Time) recall.Result {
	query, best := unit(meaning.Vector), shortlist{most: q.Budget}
	compared, lowest := 0, 1.0
	for position, vector := range m.vectors(meaning.Model, 0, q.Before) {
		similarity := cosine(query, vector.at)
		compared, lowest = compared+1, min(lowest, similarity)
		if similarity >= minSimilarity {
			best.offer(candidate{position, similarity})
		}
	}
	candidates := best.sorted()
	// Some models give any two texts a cosine of 0.7. On that scale, age would outweigh meaning.
	for i := range candidates {
		candidates[i].match -= 0.9 * max(0, lowest)
	}
	// Judging is dear, and the first few are enough unless filters or denials leave them out.
	var a *asking
	for _, most := range []int{2 * q.Limit, len(candidates)} {
		a = newAsking(m.r, q, now)
		a.best(candidates[:min(most, len(candidates))], "", nil)
		if len(a.result.Items) == q.Limit || most >= len(candidates) {
			break
		}
	}
	a.result.Compared = compared
	return a.result
}

// measure gives each hit that has a vector its nearness.
func (m meanings) measure(hits []recall.Item, meaning recall.Meaning) {
	query, s := unit(meaning.Vector), space{m.r.Space}
	for i, hit := range hits {
		matched := m.r.At(hit.Position)
		if hit.InPlaceOf != "" {
			replaced, _ := s.named(hit.InPlaceOf)
			matched = s.current(replaced)
		}
		for _, vector := range m.vectors(meaning.Model, matched.Position, matched.Position+1) {
			hits[i].Nearness = &recall.Nearness{Similarity: math.Round(cosine(query, vector.at)*1e3) / 1e3}
			if vector.seat != matched.Seat {
				hits[i].Nearness.EmbeddedBy = vector.seat
			}
		}
	}
}

// share is what a place in one search, from 0, adds to a score. Two first places make 1.
func share(place int) float64 { return (rankOffset + 1) / 2.0 / float64(rankOffset+1+place) }

// fuse merges the hits of both searches by their places, as their scores are on scales that cannot be compared.
func fuse(query string, byWords, byMeaning []recall.Item) []recall.Item {
	hits := slices.Clone(byWords)
	places := map[envelope.Hash]int{}
	leaders := exactHits(query, byWords)
	for place, hit := range byWords {
		places[copyKey(hit)] = place
		hits[place].Score = share(place)
		switch {
		case place < leaders:
			hits[place].Score++
		case hit.Nearness == nil && place < fusedDepth: // its words speak for the vector that it lacks
			hits[place].Score *= 2
		}
	}
	for place, hit := range byMeaning {
		at, hasWords := places[copyKey(hit)]
		switch {
		case !hasWords:
			hit.Score = share(place)
			hit.Nearness = cmp.Or(hit.Nearness, &recall.Nearness{})
			hit.Nearness.Only = true
			hits = append(hits, hit)
		case at >= fusedDepth: // as on a page that does not reach so far
			hits[at].Score = share(place)
		case at >= leaders:
			hits[at].Score = share(at) + share(place)
		}
	}
	for i := range hits {
		hits[i].Score = math.Round(hits[i].Score*1e6) / 1e6
	}
	slices.SortStableFunc(hits, func(a, b recall.Item) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}

// exactHits is how many of the best hits by words have just what was asked for, and so stay first.
// A model hardly tells ERR_4012 from ERR_4021.
func exactHits(query string, byWords []recall.Item) int {
	_, notAnID := envelope.ParsePrefix(query)
	if len(byWords) == 0 || notAnID == nil || words.Ask(query).Identifier {
		return len(byWords)
	}
	best := bare(byWords[0].Text)
	if strings.Contains(best, bare(query)) {
		return 1
	}
	for field := range strings.FieldsSeq(query) {
		asked := words.Ask(field)
		if asked.Identifier && !asked.Compound && strings.Contains(best, bare(field)) {
			return 1
		}
	}
	return 0
}

// bare leaves only letters and digits, so that the spellings of an identifier are equal.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
