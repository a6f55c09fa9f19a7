package memories

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/saipost/saipost/promotion/internal/words"
)

// The usual settings of BM25.
const (
	saturation   = 1.2  // k1
	lengthWeight = 0.75 // b
)

// askedTerm is a term of a query, with its postings.
type askedTerm struct {
	words.Term
	lists  []postingList // one for each of the matcher's blocks
	count  int
	share  float64 // of the whole query's weight, in which a rare term weighs more
	credit int32   // towards what a candidate needs
}

// matcher scores the texts of a space by BM25, as a share of the most that the query could score.
type matcher struct {
	postings
	blocks        []int64 // newest first
	terms         []askedTerm
	averageLength float64
	identifier    bool  // the query is one identifier
	needed        int32 // the credit that makes a text a candidate
}

// matcher reads the postings of a query's terms that are before a position, or with 0 all.
func (p postings) matcher(q words.Query, before int64) *matcher {
	items, length := p.totals()
	m := &matcher{postings: p, identifier: q.Identifier, needed: 1}
	m.averageLength = max(minLength, float64(length)/float64(max(1, items)))
	for block := range p.newest(p.blocks(), 0) {
		m.blocks = append(m.blocks, block)
	}
	var total float64
	for _, term := range q.Terms {
		asked := m.read(term, max(0, cmp.Or(before, math.MaxInt64)))
		asked.share = term.Weight * math.Log(float64(max(items, int64(asked.count))+1)/(float64(asked.count)+0.5))
		total += asked.share
		m.terms = append(m.terms, asked)
	}
	for i := range m.terms {
		m.terms[i].share /= total
	}
	if q.Identifier && (!q.Compound || m.count(words.Run) > 0) {
		m.demandIdentifier()
	}
	return m
}

func (m *matcher) read(term words.Term, before int64) askedTerm {
	asked, hash := askedTerm{Term: term, credit: 1}, m.termHash(term.Text)
	for _, block := range m.blocks {
		stored, _ := m.Get(termTable.Int(block) + hash)
		n := postingList(stored).before(before - block*blockSize)
		asked.lists = append(asked.lists, stored[:postingSize*n])
		asked.count += n
	}
	return asked
}

// count is how many postings the terms of a role have.
func (m *matcher) count(role words.Role) (postings int) {
	for _, term := range m.terms {
		if term.Role == role {
			postings += term.count
		}
	}
	return postings
}

// demandIdentifier leaves as candidates the texts with a run of the identifier's parts, or with every part.
func (m *matcher) demandIdentifier() {
	var parts int32
	for _, term := range m.terms {
		if term.Role == words.Part {
			parts++
		}
	}
	m.needed = max(2, parts)
	for i, term := range m.terms {
		switch term.Role {
		case words.Part:
		case words.Series:
			m.terms[i].credit = 0
		default:
			m.terms[i].credit = m.needed
		}
	}
}

// score is what a term adds to a text that has it so many times.
func (m *matcher) score(term *askedTerm, times float64, length lengthClass) float64 {
	if m.identifier && term.Role == words.Spelling {
		return 2 // which no other spelling reaches, however short its text
	}
	relativeLength := classLengths[length] / m.averageLength
	return term.share * times / (times + saturation*(1-lengthWeight+lengthWeight*relativeLength))
}

// tally is what the terms so far have given a text.
type tally struct {
	match  float64
	credit int32
}

// blankTallies keeps those of one block, all zero. Making them would double the cost of finding a rare word.
var blankTallies = sync.Pool{New: func() any { return new([blockSize]tally) }}

// best returns the texts that match best by their own words, in order.
func (m *matcher) best(most int) []candidate {
	best, tallies := shortlist{most: most}, blankTallies.Get().(*[blockSize]tally)
	for i, block := range m.blocks {
		for t := range m.terms {
			term := &m.terms[t]
			list := term.lists[i]
			for n := range list.count() {
				p := list.at(n)
				tallies[p.offset].match += m.score(term, float64(p.times), p.length)
				tallies[p.offset].credit += term.credit
			}
		}
		for _, term := range m.terms {
			list := term.lists[i]
			for n := list.count() - 1; n >= 0; n-- {
				offset := list.at(n).offset
				if tallies[offset].credit >= m.needed { // not if an earlier term has offered it
					best.offer(candidate{block*blockSize + int64(offset), tallies[offset].match})
				}
				tallies[offset] = tally{}
			}
		}
	}
	blankTallies.Put(tallies)
	return best.sorted()
}

// posting returns that of a term at a position, which is the zero one if the text there lacks the term.
func (m *matcher) posting(term *askedTerm, position int64) posting {
	block := slices.Index(m.blocks, position/blockSize)
	if block < 0 {
		return posting{}
	}
	i, found := term.lists[block].find(position % blockSize)
	if !found {
		return posting{}
	}
	return term.lists[block].at(i)
}

// hasAll reports whether the text at a position has every word and part that the query asks for.
func (m *matcher) hasAll(position int64) bool {
	for t, term := range m.terms {
		if (term.Role == words.Word || term.Role == words.Part) && m.posting(&m.terms[t], position).times == 0 {
			return false
		}
	}
	return true
}

// byWords returns the candidates for the query's text, best first. One more than the budget shows that it was reached.
func (a *asking) byWords(p postings) []candidate {
	a.matcher = p.matcher(words.Ask(a.q.Text), a.q.Before)
	found := a.matcher.best(max(a.q.Budget+1, lenders))
	found = a.matcher.inContext(found, a.lends)
	return found[:min(len(found), a.q.Budget+1)]
}
