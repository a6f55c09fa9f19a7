package memories

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
)

const (
	// phraseFactor raises a text that has the query word for word.
	phraseFactor = 1.25
	// alwaysJudged of the best matches are judged even if they cannot be hits, so that their denials are counted.
	alwaysJudged = 50
)

// textPrint is equal for the copies of a text, and seldom for others.
type textPrint uint32

func printOf(text string) textPrint {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(recall.CopyText(text))) // it never fails
	return textPrint(hash.Sum32())
}

// copyKey is equal for the items that are one hit. To decide a thing is not to rule it out, so the kind counts.
// What is denied is a copy of nothing, as that would tell its words.
func copyKey(item recall.Item) envelope.Hash {
	if item.Denial != "" {
		return item.First
	}
	said := append([]string{string(item.Kind), item.Text}, item.Alternatives...)
	return envelope.HashOf([]byte(recall.CopyText(strings.Join(said, " \x00 "))))
}

func bestFirst(a, b recall.Item) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Position, a.Position))
}

// ranking keeps the best items that it is offered, and of the copies of a text only the best.
type ranking struct {
	wanted int
	hits   []recall.Item
	keys   map[int64]envelope.Hash         // by position
	copies map[envelope.Hash][]recall.Copy // all that were offered, by key
}

func newRanking(wanted int) *ranking {
	return &ranking{wanted, []recall.Item{}, map[int64]envelope.Hash{}, map[envelope.Hash][]recall.Copy{}}
}

func (r *ranking) offer(item recall.Item) {
	key := copyKey(item)
	r.keys[item.Position] = key
	r.copies[key] = append(r.copies[key], item.AsCopy())
	if len(r.copies[key]) > 1 {
		rival := slices.IndexFunc(r.hits, func(hit recall.Item) bool { return r.keys[hit.Position] == key })
		if rival >= 0 && bestFirst(r.hits[rival], item) < 0 {
			return
		}
		if rival >= 0 {
			r.hits = slices.Delete(r.hits, rival, rival+1)
		}
	}
	place, _ := slices.BinarySearchFunc(r.hits, item, bestFirst)
	r.hits = slices.Insert(r.hits, place, item)[:min(len(r.hits)+1, r.wanted)]
}

// excludes reports whether an item could not be a hit.
func (r *ranking) excludes(item recall.Item) bool {
	return len(r.hits) == r.wanted && bestFirst(r.hits[r.wanted-1], item) < 0
}

// withCopies returns the hits, each with its other copies, newest first.
func (r *ranking) withCopies() []recall.Item {
	for i, hit := range r.hits {
		others := slices.DeleteFunc(r.copies[r.keys[hit.Position]], func(c recall.Copy) bool { return c.ID == hit.ID })
		slices.SortFunc(others, func(a, b recall.Copy) int { return cmp.Compare(b.Position, a.Position) })
		if len(others) > 0 {
			r.hits[i].Copies = others
		}
	}
	return r.hits
}

// best judges the candidates, which are in order. One more than the budget shows that it was reached.
// Given a ceiling, it passes over those that could neither displace a hit nor be a copy of one.
func (a *asking) best(candidates []candidate, phrase string, most ceiling) {
	wanted := a.q.Offset + a.q.Limit + 1 // one more shows that the list is cut
	ranked := newRanking(wanted)
	passedOver := map[textPrint][]candidate{}
	for n, c := range candidates[:min(len(candidates), a.q.Budget)] {
		if most != nil && n >= alwaysJudged {
			hope, text := most(c.position)
			hope.Score, hope.Position = hope.Rank(c.match*a.phraseCeiling(c, phrase), a.now), c.position
			if ranked.excludes(hope) {
				passedOver[text] = append(passedOver[text], c)
				continue
			}
		}
		a.consider(c, phrase, ranked)
	}
	for i := 0; i < len(ranked.hits) && len(passedOver) > 0; i++ {
		text := printOf(ranked.hits[i].Text)
		for _, c := range passedOver[text] {
			a.consider(c, phrase, ranked)
		}
		delete(passedOver, text)
	}
	hits := ranked.withCopies()
	a.result.Partial = len(candidates) > a.q.Budget
	if a.q.Hop || a.q.HopConflicts {
		hits = append(hits, top(a.neighbours(hits), wanted-len(hits))...)
	}
	a.result.More = len(hits) == wanted
	a.result.Items = hits[min(len(hits), a.q.Offset):min(len(hits), wanted-1)]
}

// phraseCeiling is the most that a phrase could raise a candidate by.
func (a *asking) phraseCeiling(c candidate, phrase string) float64 {
	if phrase != "" && a.matcher.hasAll(c.position) {
		return phraseFactor
	}
	return 1
}

// consider judges a candidate, and ranks it if it is served.
func (a *asking) consider(c candidate, phrase string, ranked *ranking) {
	item, served := a.judgeOrFollow(a.s.firstOf(a.r.At(c.position)))
	if !served {
		return
	}
	factor := a.phraseCeiling(c, phrase)
	if factor > 1 && strings.Contains(words.Fold(item.Text), phrase) {
		c.match *= factor
	}
	item.Score = item.Rank(c.match, a.now)
	ranked.offer(item)
}
