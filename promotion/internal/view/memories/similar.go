package memories

import (
	"cmp"
	"maps"
	"slices"

	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// leastLikeness is the share of their words that two texts have in common if they are near-duplicates.
	leastLikeness = 0.6
	mostSimilar   = 3
	// Only so many texts are compared, which are the best matches for so many of a text's rarest words.
	textsCompared = 20
	rarestWords   = 12
	wordsLookedUp = 128
)

// likeness is Dice's coefficient of two sets of words.
func likeness(a, b map[string]bool) float64 {
	shared := 0
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(1, len(a)+len(b)))
}

// similar returns the served items of its kind that say nearly what one does, the nearest first. It is
// advice, so it neither fails nor waits: a search file that is far behind takes one step,
// and answers for what it covers.
func (x *Search) similar(a *asking, item recall.Item) (found []recall.Item) {
	if !a.q.Similar || item.Text == "" {
		return nil
	}
	gist := words.Gist(item.Text)
	feed := feedOf(a.r)
	feed.OneStep = true
	_ = x.Use(a.r, feed, postingsOf(a.r, func(p postings) {
		found = nil
		for _, c := range p.sharingRareWords(gist) {
			other, alike := a.compare(c.position, item, gist)
			if alike {
				found = append(found, other)
			}
		}
	}))
	a.r.Err = nil
	ranked := newRanking(mostSimilar)
	for _, other := range found {
		ranked.offer(other)
	}
	return ranked.withCopies()
}

func (p postings) sharingRareWords(gist map[string]bool) []candidate {
	var q words.Query
	for _, term := range slices.Sorted(maps.Keys(gist))[:min(len(gist), wordsLookedUp)] {
		q.Terms = append(q.Terms, words.Term{Text: term, Weight: 1})
	}
	m := p.matcher(q, 0)
	m.terms = slices.DeleteFunc(m.terms, func(term askedTerm) bool { return term.count < 2 }) // the text's own
	slices.SortStableFunc(m.terms, func(a, b askedTerm) int { return cmp.Compare(a.count, b.count) })
	m.terms = m.terms[:min(len(m.terms), rarestWords)]
	return m.best(textsCompared)
}

// compare describes the item at a position if it is another of its kind, is served, and has nearly the words of gist.
func (a *asking) compare(position int64, item recall.Item, gist map[string]bool) (other recall.Item, alike bool) {
	first := a.s.firstOf(a.r.At(position))
	if first.ID == item.First {
		return other, false
	}
	text, _ := Text(a.r, a.s.current(first))
	score := likeness(gist, words.Gist(text))
	if score < leastLikeness {
		return other, false
	}
	other = a.item(first)
	other.Score, other.Vector = score, nil
	return other, other.Kind == item.Kind && a.q.Deny(other, a.now) == ""
}
