package memories

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"time"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/internal/words"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Layout must change whenever the tables or the terms do.
const Layout = "search-6"

// The tables. A list holds negated positions, so it is newest first.
const (
	coverTable  derived.Key = "c" // space -> how far it is taken in
	countTable  derived.Key = "n" // space -> items, and the sum of their lengths
	termTable   derived.Key = "t" // block, a hash of space and term -> postings
	runTable    derived.Key = "k" // space, stretch -> its cohesion
	blockTable  derived.Key = "b" // space, block
	itemTable   derived.Key = "a" // space, position -> when it was written, a hash of space and name, and one of its text
	vectorTable derived.Key = "v" // space, dimensions, position -> a vector of length 1
	damageTable derived.Key = "d" // space, position

	recalledTable   derived.Key = "r" // a hash of space and name -> when it was last recalled on the record
	reinforcedTable derived.Key = "s" // the same hash, if more than evidence has ever supported it
)

// Search is the words and vectors of what can be recalled. It follows the log when it is asked, so no write waits for it.
type Search struct{ *index.ContentFile }

// use calls read with tables that cover r's snapshot of its space.
func (x *Search) use(r *index.Reader, read func(postings)) error {
	return x.Use(r, feedOf(r), postingsOf(r, read))
}

func feedOf(r *index.Reader) index.Feed {
	take := func(b *derived.Batch, entries []index.Entry) { postings{b.View, r.Name}.take(b, r, entries) }
	return index.Feed{List: r.Everything(), Cover: coverTable.Name(r.Name), Take: take}
}

func postingsOf(r *index.Reader, read func(postings)) func(*derived.View) {
	return func(v *derived.View) { read(postings{v, r.Name}) }
}

// postings is the tables of one space.
type postings struct {
	*derived.View
	space string
}

func (p postings) vectors(dimensions int) derived.Key {
	return vectorTable.Name(p.space).Int(int64(dimensions))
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

// take enters the next entries of the space.
func (p postings) take(b *derived.Batch, r *index.Reader, entries []index.Entry) {
	s, terms := space{r.Space}, p.changes()
	for _, e := range entries {
		p.lift(b, s, e)
		switch replaced, searched := s.searched(e); {
		case replaced != nil:
			terms.file(b, r, *replaced, false)
			terms.file(b, r, e, true)
		case searched:
			terms.file(b, r, e, true)
		}
	}
	terms.write(b)
}

// searched reports whether search finds an entry, and the version that it then no longer finds.
func (s space) searched(e index.Entry) (replaced *index.Entry, _ bool) {
	if e.Is(promotion.Memory) && e.Record.Base > 0 {
		return new(s.Lineage(promotion.Memory, e.Name()).Revision(e.Record.Base)), true
	}
	return nil, recallable(e) && s.firstOf(e).ID == e.ID
}

// file makes an entry found, or no longer found.
func (c *termChanges) file(b *derived.Batch, r *index.Reader, e index.Entry, found bool) {
	put, fileWords := b.Put, c.add
	if !found {
		put, fileWords = func(key derived.Key, _ []byte) { b.Delete(key) }, c.remove
	}
	text, vector := Text(r, e)
	put(itemTable.Name(c.space).Int(-e.Position), c.written(e).Int(int64(printOf(text))))
	if e.Is(promotion.Decision) {
		text += "\n" + decisions.Considered(r, e)
	}
	if r.Err != nil {
		put(damageTable.Name(c.space).Int(-e.Position), nil)
		r.Err = nil
	}
	fileWords(e.Position, words.Index(text+earlierWords(r, e, text)))
	if len(vector) > 0 {
		data, _ := binary.Append(nil, binary.LittleEndian, unit(vector)) // a slice of floats cannot fail
		put(c.vectors(len(vector)).Int(-e.Position), data)
	}
}

// A ceiling returns an item that ranks at least as high as the one at a position, and the print of its text,
// without reading the log.
type ceiling func(position int64) (recall.Item, textPrint)

// written is the start of the value of an entry in itemTable.
func (p postings) written(e index.Entry) derived.Record {
	return derived.Record(nil).Time(e.At).Int(int64(e.At.Nanosecond())).Text(string(p.termHash(e.Name())))
}

// lift notes the names whose rank an entry may raise. A note outlives what ends its effect, as it is only a ceiling.
func (p postings) lift(b *derived.Batch, s space, e index.Entry) {
	if e.Note != nil {
		for _, id := range e.Note.Recalled {
			first, _ := s.ByID(id)
			b.Put(recalledTable+p.termHash(first.Name()), derived.Record(nil).Time(e.At))
		}
	} else if e.Link != nil && e.Link.Relation == standing.Supports {
		if _, recallable := s.named(e.Link.Source); recallable || !s.Has(s.Named(promotion.Evidence, e.Link.Source)) {
			b.Put(reinforcedTable+p.termHash(e.Link.Target), nil)
		}
	}
}

func (p postings) ceiling(position int64) (most recall.Item, text textPrint) {
	f, _ := p.Fields(itemTable.Name(p.space).Int(-position))
	most.Fresh = f.Time().Add(time.Duration(f.Int()))
	name := derived.Key(f.Text())
	if recalled, _ := p.Fields(recalledTable + name); len(recalled) > 0 {
		most.Fresh = later(most.Fresh, recalled.Time())
	}
	if _, reinforced := p.Get(reinforcedTable + name); reinforced {
		most.Reinforcement = math.Inf(1)
	}
	return most, textPrint(f.Int())
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
