// Package index is the tables that are folded from the ledger's log, and the
// ways of reading one space of them that the gate and every view share.
package index

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/text/exactjson"
	"github.com/saipost/saipost/promotion"
	"golang.org/x/mod/sumdb/tlog"
)

// Layout must change whenever a table does, so that older indexes are rebuilt.
const Layout = "ledger-7"

// The tables.
const (
	sizeKey       derived.Key = "z"
	ErasuresKey   derived.Key = "x" // how many times content was erased or restored
	CheckpointKey derived.Key = "c"
	LeafTable     derived.Key = "l" // position -> leaf
	hashTable     derived.Key = "h" // tlog's index -> hash
	countTable    derived.Key = "n" // space -> entries; under the empty name, statements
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

// ParseLeaf reads a leaf that was admitted. For a statement its entry is the zero one.
func ParseLeaf(text []byte, position int64) (l Leaf, e Entry, err error) {
	l, err = exactjson.Unmarshal[Leaf](text)
	if err == nil && l.Entry != nil {
		e = Entry{ID: l.Entry.ID(), Position: position, At: l.At, Restores: l.Restores}
		e.Entry, err = exactjson.Unmarshal[promotion.Entry](l.Entry.Text)
	}
	return l, e, err
}

// LeafAt reads a leaf that a list names. The index proves what it holds, so one that is not there is a bug.
func LeafAt(v *derived.View, position int64) (Leaf, Entry) {
	text, _ := v.Get(LeafTable.Int(position))
	l, e, err := ParseLeaf(text, position)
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

// All returns the entries of some lists, one list after the other.
func (s Space) All(lists ...derived.Key) (entries []Entry) {
	for _, list := range lists {
		entries = slices.AppendSeq(entries, s.Entries(list))
	}
	return entries
}

// Map returns what f makes of each item, and nil for none.
func Map[T, U any](items []T, f func(T) U) (made []U) {
	for _, item := range items {
		made = append(made, f(item))
	}
	return made
}

// First returns the oldest entry of a list.
func (s Space) First(list derived.Key) (Entry, bool) {
	return s.FirstThat(list, func(Entry) bool { return true })
}

// FirstThat returns the oldest entry of a list that fits.
func (s Space) FirstThat(list derived.Key, fits func(Entry) bool) (Entry, bool) {
	for e := range s.Entries(list) {
		if fits(e) {
			return e, true
		}
	}
	return Entry{}, false
}

// Has reports whether a list has an entry.
func (s Space) Has(list derived.Key) bool { return s.hasBefore(list, End) }

// hasBefore reports whether a list has an entry before a position.
func (s Space) hasBefore(list derived.Key, position int64) bool {
	for first := range Positions(s.View, list, 0) {
		return first < position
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
	return s.FirstThat(s.idKey(id[:]), func(e Entry) bool { return e.ID == id })
}

// Anywhere is ByID in whichever space.
func (s Space) Anywhere(id envelope.Hash) (Entry, bool) {
	for _, space := range Spaces(s.View) {
		if e, found := In(s.View, space).ByID(id); found {
			return e, true
		}
	}
	return Entry{}, false
}

// Original returns the entry that a fork has copied as e, if e is a copy.
func (s Space) Original(e promotion.Entry) (Entry, bool) {
	if !e.From(promotion.FromFork) {
		return Entry{}, false
	}
	return s.Anywhere(e.Import.Hash)
}

// TargetOf returns what a verdict acts on, and for any other entry the zero one.
func (s Space) TargetOf(e promotion.Entry) (target Entry) {
	if e.Verdict != nil {
		target, _ = s.ByID(e.Verdict.Target)
	}
	return target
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

// Log returns the tables of no space, for what is asked of the whole log.
func Log(v *derived.View) Space { return In(v, "") }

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

// Size is the number of leaves of the whole log.
func (s Space) Size() int64 { return Number(s.View, sizeKey) }

// ReadHashes implements tlog.HashReader for the tree of the whole log.
func (s Space) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	return Map(indexes, func(index int64) tlog.Hash {
		value, _ := s.Get(hashTable.Int(index))
		return tlog.Hash(value)
	}), nil
}

// Count is the number of the space's entries. Under the empty name it is that of the statements.
func (s Space) Count() int64 { return Number(s.View, countTable.Name(s.Name)) }
