package memories

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/internal/decisions"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/words"
)

// layout must change whenever the tables or the terms do.
const layout = "search-3"

// The tables. A list holds negated positions, so it is newest first.
const (
	erasuresKey derived.Key = "x" // how many the log had when the file was started
	coverTable  derived.Key = "c" // space -> the position to go on from, the count of items, and the id of the last entry taken in
	termTable   derived.Key = "t" // block, a hash of space and term -> offsets
	blockTable  derived.Key = "b" // space, block
	itemTable   derived.Key = "a" // space, position -> when it was written, and a hash of space and name
	vectorTable derived.Key = "v" // space, dimensions, position -> a vector of length 1
	damageTable derived.Key = "d" // space, position

	recalledTable   derived.Key = "r" // a hash of space and name -> when it was last recalled on the record
	reinforcedTable derived.Key = "s" // the same hash, if more than evidence has ever supported it
)

const (
	batchSize    = 2000 // entries to a write
	flushOnClose = 32   // more are dearer to take in again than to write
)

// Search is the words and vectors of what can be recalled. It is a file apart from the log's index, as
// it is made from content: an erasure deletes it whole, since bbolt keeps what is deleted from it.
// It follows the log when it is asked, so no write waits for it. The caller makes calls take turns.
type Search struct {
	Path string

	db        *derived.Index
	unflushed int
	disowned  atomic.Bool
}

// Disown says that the log has been replaced, so the file may hold the words of another. It need not wait its turn.
func (x *Search) Disown() {
	x.disowned.Store(true)
	_ = os.Remove(x.Path) // Forget tries again
}

// Close writes what is worth keeping.
func (x *Search) Close() (err error) {
	if x.db == nil {
		return nil
	}
	if x.unflushed > flushOnClose {
		_ = x.db.Flush(nil) // the log has it all
	}
	err, x.db, x.unflushed = x.db.Close(), nil, 0
	return err
}

// Drop deletes the file.
func (x *Search) Drop() error {
	x.unflushed = 0
	_ = x.Close() // it may be too damaged to close
	err := os.Remove(x.Path)
	if err == nil { // or power loss could bring back the terms of what was erased
		err = disk.OS{}.SyncDir(filepath.Dir(x.Path))
	}
	return disk.IgnoreMissing(err)
}

// Forget deletes the file if the log has erased anything since it was started.
func (x *Search) Forget(log *derived.View) (err error) {
	if x.disowned.Swap(false) {
		if err = x.Drop(); err != nil {
			x.disowned.Store(true)
		}
		return err
	}
	if _, missing := os.Stat(x.Path); x.db == nil && missing == nil {
		x.db, err = derived.Open(x.Path, layout)
	}
	current := x.db == nil && err == nil
	if x.db != nil {
		err = x.db.Read(func(v *derived.View) error {
			started, found := v.Fields(erasuresKey)
			current = found && started.Int() == index.Number(log, index.ErasuresKey)
			return nil
		})
	}
	if current && err == nil {
		return nil
	}
	return x.Drop()
}

// use calls read with tables that cover r's snapshot of its space.
func (x *Search) use(r *index.Reader, read func(postings) error) (err error) {
	for range 2 {
		if err = x.follow(r); err == nil {
			err = x.db.Read(func(v *derived.View) error { return read(postings{v, r.Name}) })
		}
		if !errors.Is(err, derived.ErrDamaged) {
			break
		}
		err = cmp.Or(x.Drop(), err) // if it comes again, it is the log's index that is damaged
	}
	return err
}

func (x *Search) follow(r *index.Reader) (err error) {
	if err = x.Forget(r.View); err == nil && x.db == nil {
		if x.db, err = derived.Create(x.Path, layout); disk.Full(err) {
			x.db, err = derived.Scratch(), nil
		}
	}
	for more := true; more && err == nil; {
		err = x.db.Write(func(b *derived.Batch) (err error) {
			taken, err := postings{b.View, r.Name}.take(b, r)
			x.unflushed, more = x.unflushed+taken, taken == batchSize
			return err
		})
		if err == nil && x.unflushed >= 4*batchSize {
			x.unflushed = 0
			_ = x.db.Flush(nil) // the changes stay in memory
		}
	}
	return err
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
		if next, last, taken = position+1, e.ID.Hex(), taken+1; taken == batchSize {
			break
		}
	}
	terms.write(b)
	b.Put(erasuresKey, derived.Record(nil).Int(index.Number(r.View, index.ErasuresKey)))
	b.Put(coverTable.Name(p.space), derived.Record(nil).Int(next).Int(items).Text(last))
	return taken, r.Unreached
}

// searched reports whether search finds an entry, and the version that it then no longer finds.
func (s space) searched(e index.Entry) (replaced *index.Entry, _ bool) {
	if e.Is(entry.Memory) && e.Record.Base > 0 {
		return new(s.Lineage(entry.Memory, e.Name()).Revision(e.Record.Base)), true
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
	if e.Is(entry.Decision) {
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
