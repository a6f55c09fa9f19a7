package ledger

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/derived"
	"github.com/saipost/saipost/promotion/entry"
	"golang.org/x/mod/sumdb/tlog"
)

var none envelope.Hash

// grow adds a leaf's hash to the tree, and returns its position.
func grow(b *derived.Batch, hash tlog.Hash) (int64, error) {
	position := tree{b.View}.size()
	hashes, err := tlog.StoredHashesForRecordHash(position, hash, tree{b.View})
	for i := range hashes {
		b.Put(hashTable.Int(tlog.StoredHashIndex(0, position)+int64(i)), hashes[i][:])
	}
	b.Put(sizeKey, derived.Record(nil).Int(position+1))
	return position, err
}

func increment(b *derived.Batch, key derived.Key) {
	b.Put(key, derived.Record(nil).Int(number(b.View, key)+1))
}

// fold enters a leaf that was admitted, and returns its entry and the content that it erases. It reads no content.
func fold(b *derived.Batch, text []byte) (e logged, erases []envelope.Hash, err error) {
	position, err := grow(b, tlog.RecordHash(text))
	if err != nil {
		return e, nil, err
	}
	l, e, err := parseLeaf(text, position)
	if err != nil {
		return e, nil, err
	}
	b.Put(leafTable.Int(position), text)
	increment(b, countTable.Name(e.Space))
	if l.Entry == nil {
		b.Put(statementList.Int(position), nil)
		return e, nil, nil
	}
	s := space{b.View, e.Space}
	for _, list := range s.listsOf(e) {
		b.Put(list.Int(position), nil)
	}
	if e.Import != nil {
		increment(b, importTable.Name(s.name))
	}
	if e.Does(entry.Erase) {
		target, _ := s.byID(e.Verdict.Target)
		erases = s.erasure(target)
	}
	for _, digest := range erases {
		b.Put(erasedTable+s.contentKey(digest), derived.Record(nil).Int(position))
	}
	return e, erases, nil
}

// listsOf returns the lists that a new entry joins.
func (s space) listsOf(e logged) []derived.Key {
	lists := []derived.Key{s.everything(), s.idKey(e.id[:])}
	for _, digest := range e.Contents() {
		lists = append(lists, s.naming(digest))
	}
	if e.Import != nil {
		lists = append(lists, s.event(e.Import.Seq))
	}
	switch {
	case e.Record != nil:
		return append(lists, s.listsOfRecord(*e.Record)...)
	case e.Verdict != nil:
		return append(lists, s.verdicts(e.Verdict.Act, e.Verdict.Target))
	case e.Link != nil:
		if !s.has(s.edge(e.edgeID())) { // the first record of an id wins
			lists = append(lists, s.into(e.Link.Target), s.outOf(e.Link.Source))
		}
		if e.Import == nil {
			lists = append(lists, s.alike(e.Seat, *e.Link))
		}
		return append(lists, s.edge(e.edgeID()))
	case e.Note.Anchor != nil:
		exact := s.anchored("anchor", *e.Note.Anchor)
		if !s.has(exact) {
			lists = append(lists, s.anchorsOf(e.Note.Anchor.BundleKind))
		}
		return append(lists, exact)
	case e.Note.Status != "":
		return append(lists, s.statusChanges(e.Note.Claim))
	}
	return lists
}

func (s space) listsOfRecord(r entry.Record) (lists []derived.Key) {
	switch r.Class {
	case entry.Artifact:
		return append(lists, s.artifact(r.Digest))
	case entry.Bundle:
		return append(lists, s.anchored("bundle", *r.Anchor))
	case entry.Claim:
		if !s.has(s.named(r.Class, r.Name)) {
			lists = append(lists, s.claims())
		}
	}
	if name, ok := envelope.ParseHash(r.Name); ok {
		lists = append(lists, s.idKey(name[:]))
	}
	if r.Digest != none {
		lists = append(lists, s.evidenceOf(r.Digest), s.idKey(r.Digest[:]))
	}
	if r.Promotion != nil {
		lists = append(lists, s.idKey(r.Promotion.Envelope[:]))
	}
	return append(lists, s.named(r.Class, r.Name))
}

// erasure returns the content that erasing target removes: its own, and that of
// every record of the same bytes, since another promotion's proof holds them too.
func (s space) erasure(target logged) (digests []envelope.Hash) {
	digests = target.Contents()
	if target.Record != nil && target.Record.Content != none {
		for e := range s.entries(s.naming(target.Record.Content)) {
			digests = append(digests, e.Contents()...)
		}
	}
	slices.SortFunc(digests, func(a, b envelope.Hash) int { return slices.Compare(a[:], b[:]) })
	return slices.DeleteFunc(slices.Compact(digests), s.erased)
}
