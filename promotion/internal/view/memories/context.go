package memories

import (
	"math"
	"slices"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion/internal/words"
)

// A short text often leans on those around it, as an answer does on its question. So where short texts follow one
// another on one subject, a match also counts the query's words in its neighbours. Whether they do is measured, since
// the clock cannot tell a conversation from an imported list of unrelated notes.

const (
	shortLength = 100 // in words
	// everyText is a term that every text has, and that no query asks for.
	everyText = " "

	stretchSize = 64 // positions that have their cohesion together
	window      = 32 // positions before a text in which its words are looked for
	rareIn      = 3  // the most texts of a window that have a word which marks a subject
	maxGap      = 2  // positions between neighbours, as the embedding of one may come before the next

	// lenders is how many of the best matches count for their neighbours.
	lenders = 50
)

var shortClass = classOf(shortLength)

// neighbourWeights is what a word counts in a text that is one place away, and two.
var neighbourWeights = [...]float64{0.3, 0.15}

// cohesion compares how often a text shares a rare word with the one before it, and how often it would in any order.
type cohesion struct {
	shared, byChance int64 // in thousandths
}

func (c cohesion) plus(other cohesion) cohesion {
	return cohesion{c.shared + other.shared, c.byChance + other.byChance}
}

func (c cohesion) record() derived.Record { return derived.Record(nil).Int(c.shared).Int(c.byChance) }

// holds reports whether words are shared half as often again as by chance, and by three standard deviations more.
func (c cohesion) holds() bool {
	shared, byChance := float64(c.shared)/1000, float64(c.byChance)/1000
	return shared > 1.5*byChance && shared > byChance+3*math.Sqrt(byChance+1)
}

func (p postings) stretch(n int64) derived.Key { return runTable.Name(p.space).Int(n) }

func (p postings) cohesion(stretch int64) cohesion {
	f, _ := p.Fields(p.stretch(stretch))
	return cohesion{f.Int(), f.Int()}
}

// inRun reports whether the texts about a position keep to a subject from one to the next.
func (p postings) inRun(position int64) bool {
	stretch := position / stretchSize
	return p.cohesion(stretch - 1).plus(p.cohesion(stretch)).plus(p.cohesion(stretch + 1)).holds()
}

func (length lengthClass) short() bool { return length <= shortClass }

// recent is what the window before an offset has of a term.
type recent struct {
	short, long int64 // texts
	adjacent    bool  // the text before is a short one that has it
}

// beside returns the offset of the next text, a step of 1 or -1 away, or -1 if none is near.
func (l postingList) beside(offset, step int64) int64 {
	for gap := int64(1); gap <= maxGap && offset >= 0; gap++ {
		if _, found := l.find(offset + gap*step); found {
			return offset + gap*step
		}
	}
	return -1
}

func (l postingList) recent(offset, previous int64) (r recent) {
	for i := l.before(offset) - 1; i >= 0 && int64(l.at(i).offset) >= offset-window; i-- {
		p := l.at(i)
		if p.length.short() {
			r.short++
			r.adjacent = r.adjacent || int64(p.offset) == previous
		} else {
			r.long++
		}
	}
	return r
}

// observe adds a text that is about to be filed to the cohesion of its stretch, if it and nearly all before it are short.
func (c *termChanges) observe(position int64, text words.Text) {
	offset, length, all := position%blockSize, classOf(text.Length), c.list(everyText, position)
	previous := all.beside(offset, -1)
	texts := all.recent(offset, previous)
	all.insert(posting{offset: uint16(offset), length: length})
	if !length.short() || !texts.adjacent || texts.long > texts.short/8 {
		return
	}
	var seen cohesion
	for _, count := range text.Terms {
		with := c.list(count.Term, position).recent(offset, previous)
		if with.short > rareIn {
			continue
		}
		seen.byChance += 1000 * with.short / texts.short
		if with.adjacent {
			seen.shared += 1000
		}
	}
	c.stretches[position/stretchSize] = c.stretches[position/stretchSize].plus(seen)
}

// inContext raises the candidates that are beside one of the best in a run, and sorts them again. It adds none, so a
// hit always has a word of the query. lends says whether the words at a position may count for another.
func (m *matcher) inContext(found []candidate, lends func(position int64) bool) []candidate {
	if m.identifier || len(m.terms) < 2 {
		return found
	}
	borrowed := map[int64][]float64{} // position -> how many times it has each term from its neighbours
	for _, lender := range found[:min(len(found), lenders)] {
		if m.inRun(lender.position) && lends(lender.position) {
			m.lend(lender.position, borrowed)
		}
	}
	if len(borrowed) == 0 {
		return found
	}
	for i, c := range found {
		if times := borrowed[c.position]; times != nil {
			found[i].match = m.scoreWith(c, times)
		}
	}
	slices.SortFunc(found, candidate.compare)
	return found
}

// neighbours returns the positions of the texts about one, with their weights.
func (m *matcher) neighbours(position int64) map[int64]float64 {
	stored, _ := m.Get(termTable.Int(position/blockSize) + m.termHash(everyText))
	weights, own := map[int64]float64{}, position%blockSize
	for _, step := range []int64{-1, 1} {
		offset := own
		for _, weight := range neighbourWeights {
			offset = postingList(stored).beside(offset, step)
			if offset >= 0 {
				weights[position-own+offset] = weight
			}
		}
	}
	return weights
}

func (m *matcher) lend(position int64, borrowed map[int64][]float64) {
	neighbours := m.neighbours(position)
	for t := range m.terms {
		p := m.posting(&m.terms[t], position)
		if p.times == 0 || !p.length.short() {
			continue
		}
		for neighbour, weight := range neighbours {
			if borrowed[neighbour] == nil {
				borrowed[neighbour] = make([]float64, len(m.terms))
			}
			borrowed[neighbour][t] += weight * float64(p.times)
		}
	}
}

// scoreWith returns the match of a candidate that also has each term so many times, if it is short.
func (m *matcher) scoreWith(c candidate, borrowed []float64) (match float64) {
	var length lengthClass
	times := slices.Clone(borrowed)
	for t := range m.terms {
		own := m.posting(&m.terms[t], c.position)
		times[t] += float64(own.times)
		length = max(length, own.length)
	}
	if !length.short() {
		return c.match
	}
	for t := range m.terms {
		match += m.score(&m.terms[t], times[t], length)
	}
	return match
}

// lends reports whether recall would serve the text at a position. What it denies must not move another's rank.
func (a *asking) lends(position int64) bool {
	item := a.item(a.s.firstOf(a.r.At(position)))
	damaged := a.r.Err != nil
	a.r.Err = nil // judge reports it
	return !damaged && a.q.Deny(item, a.now) == ""
}
