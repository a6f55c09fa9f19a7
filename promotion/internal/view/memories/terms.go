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

// posting says that a text has a term.
type posting struct {
	offset uint16 // of its position in its block
	times  uint8
	length lengthClass
}

// lengthClass is a text's length in words, to within 2%. All that are at most minLength are of class 0.
type lengthClass uint8

const (
	// minLength is the least that a text's length counts as. A few words say no more of a subject than a paragraph.
	minLength   = 50
	lengthRatio = 1.03 // between one class and the next
)

func classOf(length int) lengthClass {
	class := math.Log(float64(max(length, minLength))/minLength) / math.Log(lengthRatio)
	return lengthClass(min(math.Round(class), math.MaxUint8))
}

// classLengths has the length that each class stands for.
var classLengths = func() (lengths [math.MaxUint8 + 1]float64) {
	lengths[0] = minLength
	for class := 1; class < len(lengths); class++ {
		lengths[class] = lengths[class-1] * lengthRatio
	}
	return lengths
}()

// postingList is the postings of one term in one block, by ascending offset.
type postingList []byte

const postingSize = 4

func (l postingList) count() int { return len(l) / postingSize }

func (l postingList) at(i int) posting {
	data := l[postingSize*i:][:postingSize]
	return posting{binary.LittleEndian.Uint16(data), data[2], lengthClass(data[3])}
}

// before returns how many have a lower offset.
func (l postingList) before(offset int64) int {
	return sort.Search(l.count(), func(i int) bool { return int64(l.at(i).offset) >= offset })
}

// find returns where the posting at an offset is, or else would be.
func (l postingList) find(offset int64) (i int, found bool) {
	i = l.before(offset)
	return i, i < l.count() && int64(l.at(i).offset) == offset
}

func (l *postingList) insert(p posting) {
	at := postingSize * l.before(int64(p.offset))
	*l = slices.Insert(*l, at, byte(p.offset), byte(p.offset>>8), p.times, byte(p.length))
}

func (l *postingList) delete(offset int64) {
	i, found := l.find(offset)
	if found {
		*l = slices.Delete(*l, postingSize*i, postingSize*(i+1))
	}
}

func (p postings) termHash(term string) derived.Key {
	hash := envelope.HashOf([]byte(p.space + " " + term))
	return derived.Key(hash[:10])
}

// blocks lists, newest first, those that have a term of the space.
func (p postings) blocks() derived.Key { return blockTable.Name(p.space) }

// totals is how many texts a space has, and the sum of their lengths as they count.
func (p postings) totals() (items, length int64) {
	f, _ := p.Fields(countTable.Name(p.space))
	return f.Int(), f.Int()
}

type termInBlock struct {
	term  string
	block int64
}

// termChanges gathers what a batch does to the terms, so that each value is copied once.
type termChanges struct {
	postings
	changed       map[termInBlock]*postingList
	stretches     map[int64]cohesion
	items, length int64
}

func (p postings) changes() *termChanges {
	c := &termChanges{postings: p, changed: map[termInBlock]*postingList{}, stretches: map[int64]cohesion{}}
	c.items, c.length = p.totals()
	return c
}

// list returns the postings of a term in the block of a position.
func (c *termChanges) list(term string, position int64) *postingList {
	key := termInBlock{term, position / blockSize}
	list := c.changed[key]
	if list == nil {
		stored, _ := c.Get(termTable.Int(key.block) + c.termHash(term))
		list = new(postingList(slices.Clone(stored)))
		c.changed[key] = list
	}
	return list
}

// add files a text at a position that has none.
func (c *termChanges) add(position int64, text words.Text) {
	c.observe(position, text)
	offset, length := uint16(position%blockSize), classOf(text.Length)
	for _, count := range text.Terms {
		c.list(count.Term, position).insert(posting{offset, uint8(min(count.Times, math.MaxUint8)), length})
	}
	c.items++
	c.length += int64(max(text.Length, minLength))
}

// remove takes away the text at a position.
func (c *termChanges) remove(position int64, text words.Text) {
	for _, count := range text.Terms {
		c.list(count.Term, position).delete(position % blockSize)
	}
	c.list(everyText, position).delete(position % blockSize)
	c.items--
	c.length -= int64(max(text.Length, minLength))
}

func (c *termChanges) write(b *derived.Batch) {
	blocks := map[int64]bool{}
	for key, list := range c.changed {
		blocks[key.block] = true
		b.Put(termTable.Int(key.block)+c.termHash(key.term), *list)
	}
	for block := range blocks {
		b.Put(c.blocks().Int(-block), nil)
	}
	for stretch, seen := range c.stretches {
		b.Put(c.stretch(stretch), c.cohesion(stretch).plus(seen).record())
	}
	b.Put(countTable.Name(c.space), derived.Record(nil).Int(c.items).Int(c.length))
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
