package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"iter"
	"strconv"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/promotion/entry"
	"github.com/saipost/saipost/promotion/standing"
	"golang.org/x/mod/sumdb/tlog"
)

// layout must change whenever a table does, so that older indexes are rebuilt.
const layout = "ledger-1"

// The tables.
const (
	sizeKey       derived.Key = "z"
	checkpointKey derived.Key = "c"
	leafTable     derived.Key = "l" // position -> leaf
	hashTable     derived.Key = "h" // tlog's index -> hash
	countTable    derived.Key = "n" // space -> entries; under the empty name, statements
	importTable   derived.Key = "m" // space -> events imported
	idTable       derived.Key = "i" // space, any hash that people type for an entry, position
	listTable     derived.Key = "k" // list, position
	erasedTable   derived.Key = "e" // space, digest -> position of the verdict
)

// leaf is what the Merkle tree hashes. One of Entry and Statement is set.
type leaf struct {
	At        time.Time         `json:"at"`          // by the office's clock; it decides nothing
	Number    int64             `json:"n,omitempty"` // an entry's place in its space, from 1
	Entry     *entry.Signed     `json:"entry,omitempty"`
	Statement *roster.Statement `json:"statement,omitempty"`
}

// logged is an entry at its place in the log.
type logged struct {
	entry.Entry
	id       envelope.Hash
	position int64
	at       time.Time
}

// edgeID is the id by which policies know a link.
func (l logged) edgeID() string {
	if l.Import != nil {
		return l.Link.Name
	}
	return l.id.String()
}

const statementList derived.Key = "s" // position

// space is the tables of one space.
type space struct {
	*derived.View
	name string
}

// list names a list of positions. It is hashed, as imported names may be of any
// length, and in two halves, so that the lists about one digest share a page of the index.
func (s space) list(about string, which ...string) derived.Key {
	const digestLength = len("sha256:") + 2*sha256.Size
	near := derived.Record(nil).Text(s.name).Text(about[:min(len(about), digestLength)])
	exact := derived.Record(nil).Text(s.name).Text(about)
	for _, part := range which {
		exact = exact.Text(part)
	}
	page, rest := sha256.Sum256(near), sha256.Sum256(exact)
	return listTable + derived.Key(page[:4]) + derived.Key(rest[:16])
}

func (s space) everything() derived.Key { return s.list("", "all") }
func (s space) claims() derived.Key     { return s.list("", "claims") }
func (s space) named(class entry.Class, name string) derived.Key {
	return s.list(name, "record", string(class))
}
func (s space) edge(id string) derived.Key              { return s.list(id, "edge") }
func (s space) into(target string) derived.Key          { return s.list(target, "into") }
func (s space) outOf(source string) derived.Key         { return s.list(source, "out") }
func (s space) statusChanges(claim string) derived.Key  { return s.list(claim, "status") }
func (s space) anchorsOf(bundleKind string) derived.Key { return s.list(bundleKind, "anchors") }
func (s space) evidenceOf(digest envelope.Hash) derived.Key {
	return s.list(digest.String(), "evidence")
}
func (s space) artifact(digest envelope.Hash) derived.Key { return s.list(digest.String(), "artifact") }
func (s space) naming(content envelope.Hash) derived.Key  { return s.list(content.String(), "content") }
func (s space) event(seq uint64) derived.Key              { return s.list("", "event", strconv.FormatUint(seq, 10)) }

func (s space) verdicts(act entry.Act, target envelope.Hash) derived.Key {
	return s.list(target.String(), "verdict", string(act))
}

func (s space) anchored(what string, a standing.Anchor) derived.Key {
	return s.list(a.Root, what, a.BundleKind, a.Algorithm, a.Profile, a.Run)
}

// alike lists the links that say the same. Support is shared, so that a claim
// promoted by two seats has one edge to check; any other link is its author's own.
func (s space) alike(seat string, l entry.Link) derived.Key {
	if l.Relation == standing.Supports {
		seat = ""
	}
	return s.list(l.Target, "link", seat, string(l.Relation), l.Source, l.Scope)
}

func (s space) contentKey(digest envelope.Hash) derived.Key {
	return derived.Key("").Name(s.name) + derived.Key(digest[:])
}

func (s space) idKey(start []byte) derived.Key { return idTable.Name(s.name) + derived.Key(start) }

func number(v *derived.View, key derived.Key) int64 {
	f, _ := v.Fields(key)
	return f.Int()
}

func positions(v *derived.View, list derived.Key, from int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for key := range v.Range(list, list.Int(from)) {
			if _, position := key.CutInt(); !yield(position) {
				return
			}
		}
	}
}

func parseLeaf(text []byte, position int64) (l leaf, e logged, err error) {
	if err = json.Unmarshal(text, &l); err == nil && l.Entry != nil {
		e = logged{id: l.Entry.ID(), position: position, at: l.At}
		err = json.Unmarshal(l.Entry.Text, &e.Entry)
	}
	return l, e, err
}

// leafAt reads a leaf that a list names. If it is not there the index is damaged, and says so.
func leafAt(v *derived.View, position int64) (leaf, logged) {
	text, _ := v.Get(leafTable.Int(position))
	l, e, err := parseLeaf(text, position)
	if err != nil {
		panic(err)
	}
	return l, e
}

// entries yields the entries of a list, oldest first.
func (s space) entries(list derived.Key) iter.Seq[logged] {
	return func(yield func(logged) bool) {
		for position := range positions(s.View, list, 0) {
			if _, e := leafAt(s.View, position); !yield(e) {
				return
			}
		}
	}
}

func (s space) first(list derived.Key) (logged, bool) {
	for e := range s.entries(list) {
		return e, true
	}
	return logged{}, false
}

func (s space) has(list derived.Key) bool {
	for range positions(s.View, list, 0) {
		return true
	}
	return false
}

// supplied returns the item that stands under a key of the closure: the last, as only the right bytes can follow others.
func (s space) supplied(key derived.Key) (last logged, ok bool) {
	for last = range s.entries(key) {
		ok = true
	}
	return last, ok
}

func (s space) byID(id envelope.Hash) (logged, bool) {
	for e := range s.entries(s.idKey(id[:])) {
		if e.id == id {
			return e, true
		}
	}
	return logged{}, false
}

func (s space) withdrawn(e logged) bool { return s.has(s.verdicts(entry.Withdraw, e.id)) }

// erasedAt returns the position of the verdict that erased some content.
func (s space) erasedAt(digest envelope.Hash) (position int64, erased bool) {
	f, erased := s.Fields(erasedTable + s.contentKey(digest))
	return f.Int(), erased
}

func (s space) erased(digest envelope.Hash) bool {
	_, erased := s.erasedAt(digest)
	return erased
}

// holds reports whether the space has these bytes.
func (s space) holds(digest envelope.Hash) bool { return s.has(s.naming(digest)) && !s.erased(digest) }

// tree reads the Merkle tree.
type tree struct{ *derived.View }

func (t tree) size() int64 { return number(t.View, sizeKey) }

// ReadHashes implements tlog.HashReader.
func (t tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		value, _ := t.Get(hashTable.Int(index))
		hashes[i] = tlog.Hash(value)
	}
	return hashes, nil
}
