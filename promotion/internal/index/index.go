// Package index is the tables that are folded from the ledger's log, and the
// ways of reading one space of them that the gate and every view share.
package index

import (
	"cmp"
	"iter"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
)

// Layout must change whenever a table does, so that older indexes are rebuilt.
const Layout = "ledger-6"

// The tables.
const (
	sizeKey       derived.Key = "z"
	ErasuresKey   derived.Key = "x" // how many times content was erased or restored
	CheckpointKey derived.Key = "c"
	LeafTable     derived.Key = "l" // position -> leaf
	hashTable     derived.Key = "h" // tlog's index -> hash
	CountTable    derived.Key = "n" // space -> entries; under the empty name, statements
	ImportTable   derived.Key = "m" // space -> events imported
	idTable       derived.Key = "i" // space, any hash that people type for an entry, position
	listTable     derived.Key = "k" // list, position
	StatementList derived.Key = "s" // position
	ErasedTable   derived.Key = "e" // space, digest -> position of the verdict
	AbsentTable   derived.Key = "a" // an auditor's alone: space, digest that the export left out -> position of the first entry that names it
)

// Leaf is what the Merkle tree hashes. One of Entry and Statement is set.
type Leaf struct {
	At        time.Time         `json:"at"`          // by the office's clock; it decides no status
	Number    int64             `json:"n,omitempty"` // an entry's place in its space, from 1
	Entry     *promotion.Signed `json:"entry,omitempty"`
	Statement *roster.Statement `json:"statement,omitempty"`
	// Restores is the content that another seat had erased, and that is stored again with this entry.
	Restores []envelope.Hash `json:"restores,omitempty"`
}

// Entry is an entry at its place in the log.
type Entry struct {
	promotion.Entry
	ID       envelope.Hash
	Position int64
	At       time.Time
	Restores []envelope.Hash // as in its Leaf
}

// Name is the id by which links and later versions know a record.
func (l Entry) Name() string { return cmp.Or(l.Record.Name, l.ID.String()) }

// EdgeID is the id by which policies know a link.
func (l Entry) EdgeID() string {
	if l.Import != nil {
		return l.Link.Name
	}
	return l.ID.String()
}

// Space is the tables of one space.
type Space struct {
	*derived.View
	Name string

	recent *[recentEntries]*Entry // by position; nil unless it is Remembering
}

const recentEntries = 64

// Remembering returns a Space for one goroutine and one snapshot, which parses an entry once if it is read again soon.
func (s Space) Remembering() Space {
	s.recent = new([recentEntries]*Entry)
	return s
}

// ContentKey owns the bytes of some content.
func (s Space) ContentKey(digest envelope.Hash) derived.Key {
	return derived.Key("").Name(s.Name) + derived.Key(digest[:])
}

func (s Space) idKey(start []byte) derived.Key { return idTable.Name(s.Name) + derived.Key(start) }

// Number reads a count, which is zero if absent.
func Number(v *derived.View, key derived.Key) int64 {
	f, _ := v.Fields(key)
	return f.Int()
}

// Positions yields the positions of a list, from one on.
func Positions(v *derived.View, list derived.Key, from int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for key := range v.Range(list, list.Int(from)) {
			if _, position := key.CutInt(); !yield(position) {
				return
			}
		}
	}
}

func parseLeaf(text []byte, position int64) (l Leaf, e Entry, err error) {
	if l, err = exactjson.Unmarshal[Leaf](text); err == nil && l.Entry != nil {
		e = Entry{ID: l.Entry.ID(), Position: position, At: l.At, Restores: l.Restores}
		e.Entry, err = exactjson.Unmarshal[promotion.Entry](l.Entry.Text)
	}
	return l, e, err
}

// LeafAt reads a leaf that a list names. The index proves what it holds, so one that is not there is a bug.
func LeafAt(v *derived.View, position int64) (Leaf, Entry) {
	text, _ := v.Get(LeafTable.Int(position))
	l, e, err := parseLeaf(text, position)
	if err != nil {
		panic(err)
	}
	return l, e
}

// EntryIn is LeafAt for the text of a leaf, and for when the id is not needed. It reports false for a statement.
func EntryIn(text []byte) (promotion.Entry, bool) {
	l, err := exactjson.Unmarshal[struct {
		At     time.Time `json:"at"`
		Number int64     `json:"n"`
		Entry  *struct {
			Text      promotion.Entry `json:"text"`
			Signature []byte          `json:"signature"`
		} `json:"entry"`
		Restores []envelope.Hash `json:"restores"`
	}](text)
	if err != nil {
		panic(err)
	} else if l.Entry == nil {
		return promotion.Entry{}, false
	}
	return l.Entry.Text, true
}

// Entries yields the entries of a list, oldest first.
func (s Space) Entries(list derived.Key) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for position := range Positions(s.View, list, 0) {
			if !yield(s.At(position)) {
				return
			}
		}
	}
}

// First returns the oldest entry of a list.
func (s Space) First(list derived.Key) (Entry, bool) {
	for e := range s.Entries(list) {
		return e, true
	}
	return Entry{}, false
}

// Has reports whether a list has an entry.
func (s Space) Has(list derived.Key) bool {
	for range Positions(s.View, list, 0) {
		return true
	}
	return false
}

// Supplied returns the item that stands under a key of the closure: the last, as only the right bytes can follow others.
func (s Space) Supplied(key derived.Key) (last Entry, ok bool) {
	for last = range s.Entries(key) {
		ok = true
	}
	return last, ok
}

// ByID returns the entry with exactly this id.
func (s Space) ByID(id envelope.Hash) (Entry, bool) {
	for e := range s.Entries(s.idKey(id[:])) {
		if e.ID == id {
			return e, true
		}
	}
	return Entry{}, false
}

// Withdrawn reports whether an entry's seat has taken it back.
func (s Space) Withdrawn(e Entry) bool { return s.Has(s.Verdicts(promotion.Withdraw, e.ID)) }

// Rejected reports whether a verdict has ended an entry.
func (s Space) Rejected(e Entry) bool { return s.Has(s.Verdicts(promotion.Reject, e.ID)) }

// ErasedAt returns the position of the verdict that erased some content.
func (s Space) ErasedAt(digest envelope.Hash) (position int64, erased bool) {
	f, erased := s.Fields(ErasedTable + s.ContentKey(digest))
	return f.Int(), erased
}

// Erased reports whether some content was erased.
func (s Space) Erased(digest envelope.Hash) bool {
	_, erased := s.ErasedAt(digest)
	return erased
}

// Holds reports whether the space has these bytes.
func (s Space) Holds(digest envelope.Hash) bool { return s.Has(s.Naming(digest)) && !s.Erased(digest) }

// In returns the tables of a space.
func In(v *derived.View, name string) Space { return Space{View: v, Name: name} }

// At returns the entry at a position that a list gave.
func (s Space) At(position int64) Entry {
	if s.recent == nil {
		_, e := LeafAt(s.View, position)
		return e
	}
	known := &s.recent[position%recentEntries]
	if *known == nil || (*known).Position != position {
		_, e := LeafAt(s.View, position)
		*known = &e
	}
	return **known
}
