package memories

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion/internal/words"
)

// blockSize positions of the log have their terms together. So the file grows at its end,
// and a query reads one value a block for each term, however common that is.
const blockSize = 1 << 15

// offsets is the positions in one block that have a term: two bytes each, ascending.
type offsets []byte

func (o offsets) count() int   { return len(o) / 2 }
func (o offsets) at(i int) int { return int(binary.LittleEndian.Uint16(o[2*i:])) }

// before returns how many are less than offset.
func (o offsets) before(offset int64) int {
	return sort.Search(o.count(), func(i int) bool { return int64(o.at(i)) >= offset })
}

func (p postings) termHash(term string) derived.Key {
	hash := envelope.HashOf([]byte(p.space + " " + term))
	return derived.Key(hash[:10])
}

// blocks lists, newest first, those that have a term of the space.
func (p postings) blocks() derived.Key { return blockTable.Name(p.space) }

type termInBlock struct {
	term  string
	block int64
}

// termChanges gathers what a batch does to the terms, so that each value is copied once.
type termChanges struct {
	postings
	changed map[termInBlock]*offsets
}

// set adds a position to a term, or takes it away.
func (c termChanges) set(term string, position int64, has bool) {
	key, offset := termInBlock{term, position / blockSize}, position%blockSize
	list := c.changed[key]
	if list == nil {
		stored, _ := c.Get(termTable.Int(key.block) + c.termHash(term))
		list = new(offsets(slices.Clone(stored)))
		c.changed[key] = list
	}
	i := list.before(offset)
	if had := i < list.count() && int64(list.at(i)) == offset; has && !had {
		*list = slices.Insert(*list, 2*i, byte(offset), byte(offset>>8))
	} else if had && !has {
		*list = slices.Delete(*list, 2*i, 2*i+2)
	}
}

func (c termChanges) write(b *derived.Batch) {
	blocks := map[int64]bool{}
	for key, list := range c.changed {
		blocks[key.block] = true
		b.Put(termTable.Int(key.block)+c.termHash(key.term), *list)
	}
	for block := range blocks {
		b.Put(c.blocks().Int(-block), nil)
	}
}

// byWords returns the best positions by their share of the query's terms, of which a rare one weighs more.
func (p postings) byWords(text string, before int64, most int) []candidate {
	const maxTerms = 64
	terms, before := words.Query(text), cmp.Or(before, math.MaxInt64)
	var blocks []int64
	for block := range p.newest(p.blocks(), 0) {
		blocks = append(blocks, block)
	}
	items := p.items()
	var weights []float64
	var total float64
	lists := make([][]offsets, len(blocks)) // by block, then by term
	for _, term := range terms[:min(len(terms), maxTerms)] {
		hash, count := p.termHash(term), 0
		for i, block := range blocks {
			stored, _ := p.Get(termTable.Int(block) + hash)
			n := offsets(stored).before(max(0, before) - block*blockSize)
			lists[i], count = append(lists[i], stored[:2*n]), count+n
		}
		weight := math.Log(1 + float64(items)/float64(max(1, count)))
		weights, total = append(weights, weight), total+weight
	}
	best, sums := shortlist{most: most}, new([blockSize]float64)
	for i, block := range blocks {
		for t, list := range lists[i] {
			for n := range list.count() {
				sums[list.at(n)] += weights[t]
			}
		}
		for _, list := range lists[i] {
			for n := list.count() - 1; n >= 0; n-- {
				if offset := list.at(n); sums[offset] > 0 { // or an earlier term has offered it
					best.offer(candidate{block*blockSize + int64(offset), sums[offset] / total})
					sums[offset] = 0
				}
			}
		}
	}
	return best.sorted()
}

// candidate is the position of an item's text, and how well that matches.
type candidate struct {
	position int64
	match    float64
}

// compare puts the better match first, and of equal ones the newer.
func (c candidate) compare(other candidate) int {
	if order := cmp.Compare(other.match, c.match); order != 0 {
		return order
	}
	return cmp.Compare(other.position, c.position)
}

// shortlist keeps the best of the candidates that it is offered, in memory for twice as many.
type shortlist struct {
	most int
	kept []candidate
	full bool // the first most are the best of some time, in order
}

func (s *shortlist) offer(c candidate) {
	if s.full && c.compare(s.kept[s.most-1]) > 0 {
		return
	}
	s.kept = append(s.kept, c)
	if len(s.kept) == 2*s.most {
		s.kept, s.full = s.sorted(), true
	}
}

func (s *shortlist) sorted() []candidate {
	slices.SortFunc(s.kept, candidate.compare)
	return s.kept[:min(len(s.kept), s.most)]
}
