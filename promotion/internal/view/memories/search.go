package memories

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/internal/words"
)

// Layout must change whenever the tables or the terms do.
const Layout = "search-3"

// The tables. A list holds negated positions, so it is newest first.
const (
	coverTable  derived.Key = "c" // space -> the position to go on from, the count of items, and the id of the last entry taken in
	termTable   derived.Key = "t" // block, a hash of space and term -> offsets
	blockTable  derived.Key = "b" // space, block
	itemTable   derived.Key = "a" // space, position -> when it was written, and a hash of space and name
	vectorTable derived.Key = "v" // space, dimensions, position -> a vector of length 1
	damageTable derived.Key = "d" // space, position

	recalledTable   derived.Key = "r" // a hash of space and name -> when it was last recalled on the record
	reinforcedTable derived.Key = "s" // the same hash, if more than evidence has ever supported it
)

// Search is the words and vectors of what can be recalled. It follows the log when it is asked, so no write waits for it.
type Search struct{ *index.ContentFile }

// use calls read with tables that cover r's snapshot of its space.
func (x *Search) use(r *index.Reader, read func(postings) error) error {
	take := func(b *derived.Batch) (int, error) { return postings{b.View, r.Name}.take(b, r) }
	return x.Use(r.View, take, func(v *derived.View) error { return read(postings{v, r.Name}) })
}

// postings is the tables of one space.
type postings struct {
	*derived.View
	space string
}

func (p postings) vectors(dimensions int) derived.Key {
	return vectorTable.Name(p.space).Int(int64(dimensions))
}

func (p postings) cover() (next, items int64, last string) {
	f, _ := p.Fields(coverTable.Name(p.space))
	return f.Int(), f.Int(), f.Text()
}

// newest yields the positions of a list that are before one, or with 0 all.
func (p postings) newest(list derived.Key, before int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for key, value := range p.Range(list, list.Int(1-cmp.Or(before, math.MaxInt64))) {
			if _, negated := key.CutInt(); !yield(-negated, value) {
				return
			}
		}
	}
}

// take enters the next entries of the space, and says how many.
func (p postings) take(b *derived.Batch, r *index.Reader) (taken int, _ error) {
	next, items, last := p.cover()
	if next > index.TreeOf(r.View).Size() || next > 0 && r.At(next-1).ID.Hex() != last {
		return 0, fmt.Errorf("%w: it was made from another log", derived.ErrDamaged)
	}
	body := r.Body
	defer func() { r.Body = body }()
	r.Body = r.InOrder()
	s, terms := space{r.Space}, termChanges{p, map[termInBlock]*offsets{}}
	for position := range index.Positions(r.View, r.Everything(), next) {
		e := r.At(position)
		p.lift(b, s, e)
		switch replaced, searched := s.searched(e); {
		case replaced != nil:
			terms.file(b, r, *replaced, false)
			terms.file(b, r, e, true)
		case searched:
			terms.file(b, r, e, true)
			items++
		}
		if next, last, taken = position+1, e.ID.Hex(), taken+1; taken == index.BatchSize {
			break
		}
	}
	terms.write(b)
	b.Put(coverTable.Name(p.space), derived.Record(nil).Int(next).Int(items).Text(last))
	return taken, r.Unreached
}

// searched reports whether search finds an entry, and the version that it then no longer finds.
func (s space) searched(e index.Entry) (replaced *index.Entry, _ bool) {
	if e.Is(promotion.Memory) && e.Record.Base > 0 {
		return new(s.Lineage(promotion.Memory, e.Name()).Revision(e.Record.Base)), true
	}
	return nil, recallable(e) && s.firstOf(e).ID == e.ID
}

// file makes an entry found, or no longer found.
func (c termChanges) file(b *derived.Batch, r *index.Reader, e index.Entry, found bool) {
	put := b.Put
	if !found {
		put = func(key derived.Key, _ []byte) { b.Delete(key) }
	}
	text, vector := Text(r, e)
	if e.Is(promotion.Decision) {
		text += "\n" + decisions.Considered(r, e)
	}
	if r.Err != nil {
		put(damageTable.Name(c.space).Int(-e.Position), nil)
		r.Err = nil
	}
	put(itemTable.Name(c.space).Int(-e.Position), c.written(e))
	for _, term := range words.Index(text) {
		c.set(term, e.Position, found)
	}
	if len(vector) > 0 {
		data, _ := binary.Append(nil, binary.LittleEndian, unit(vector)) // a slice of floats cannot fail
		put(c.vectors(len(vector)).Int(-e.Position), data)
	}
}
