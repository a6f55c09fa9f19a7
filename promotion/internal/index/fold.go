package index

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"golang.org/x/mod/sumdb/tlog"
)

var none envelope.Hash

// Grow adds a leaf's hash to the tree, and returns its position.
func Grow(b *derived.Batch, hash tlog.Hash) (int64, error) {
	position := Log(b.View).Size()
	hashes, err := tlog.StoredHashesForRecordHash(position, hash, Log(b.View))
	for i := range hashes {
		b.Put(hashTable.Int(tlog.StoredHashIndex(0, position)+int64(i)), hashes[i][:])
	}
	b.Put(sizeKey, derived.Record(nil).Int(position+1))
	return position, err
}

func increment(b *derived.Batch, key derived.Key) {
	b.Put(key, derived.Record(nil).Int(Number(b.View, key)+1))
}

// Fold enters a leaf that was admitted, with its hash and its entry, which for a statement is the zero one.
// It sets the entry's position, and returns the content that it erases. It reads no content.
func Fold(b *derived.Batch, text []byte, hash tlog.Hash, e *Entry) (erases []envelope.Hash, err error) {
	e.Position, err = Grow(b, hash)
	if err != nil {
		return nil, err
	}
	b.Put(LeafTable.Int(e.Position), text)
	increment(b, countTable.Name(e.Space))
	if e.Space == "" {
		b.Put(StatementList.Int(e.Position), nil)
		return nil, nil
	}
	s := In(b.View, e.Space)
	for _, list := range s.listsOf(*e) {
		b.Put(list.Int(e.Position), nil)
	}
	if e.Note != nil {
		for _, first := range e.Note.Recalled {
			b.Put(s.RecordedRecalls(first).Int(-e.Position), nil)
		}
	}
	if e.From(promotion.FromMagpie) {
		increment(b, ImportTable.Name(s.Name))
	}
	return s.foldErasure(b, *e), nil
}

// RecordedRecalls lists the notes that have recalled an item, by their negated positions, so newest first.
func (s Space) RecordedRecalls(first envelope.Hash) derived.Key {
	return s.List(first.String(), "recorded recalls")
}

// listsOf returns the lists that a new entry joins.
func (s Space) listsOf(e Entry) []derived.Key {
	lists := append(Map(e.Contents(), s.Naming), s.Everything(), s.idKey(e.ID[:]))
	if e.From(promotion.FromMagpie) {
		lists = append(lists, s.Event(e.Import.Seq))
	}
	switch {
	case e.Is(promotion.Authorship), e.Is(promotion.Document), e.Is(promotion.Rule):
		return lists // their views list them
	case e.Is(promotion.Embedding):
		text, _ := s.ByID(e.Record.Embeds.Text)
		return append(lists, s.Embeddings(text.TextContent()))
	case e.Record != nil && e.Record.Name == "" && promotion.OfAView(e.Entry):
		return append(append(lists, s.listsOfImport(e)...), s.Named(e.Record.Class, e.Name()))
	case e.Record != nil:
		return append(lists, s.listsOfRecord(*e.Record)...)
	case e.Verdict != nil:
		return append(lists, s.Verdicts(e.Verdict.Act, e.Verdict.Target))
	case e.Link != nil:
		if !s.Has(s.EdgeList(e.EdgeID())) { // the first record of an id wins
			lists = append(lists, s.Into(e.Link.Target), s.OutOf(e.Link.Source))
		}
		if e.Import == nil {
			lists = append(lists, s.Alike(e.Seat, *e.Link))
		}
		return append(lists, s.EdgeList(e.EdgeID()))
	case e.Note.Anchor != nil:
		exact := s.AnchorList("anchor", *e.Note.Anchor)
		if !s.Has(exact) {
			lists = append(lists, s.anchorsOf(e.Note.Anchor.BundleKind))
		}
		return append(lists, exact)
	case e.Note.Status != "":
		return append(lists, s.statusChanges(e.Note.Claim))
	}
	return lists
}

func (s Space) listsOfRecord(r promotion.Record) (lists []derived.Key) {
	switch r.Class {
	case promotion.Artifact:
		return append(lists, s.ArtifactList(r.Digest))
	case promotion.Bundle:
		return append(lists, s.AnchorList("bundle", *r.Anchor))
	case promotion.Claim:
		if !s.Has(s.Named(r.Class, r.Name)) {
			lists = append(lists, s.Claims())
		}
	}
	if name, ok := envelope.ParseHash(r.Name); ok && r.Class != promotion.Memory {
		lists = append(lists, s.idKey(name[:]))
	}
	if r.Digest != none {
		lists = append(lists, s.EvidenceOf(r.Digest), s.idKey(r.Digest[:]))
	}
	if r.Promotion != nil {
		lists = append(lists, s.idKey(r.Promotion.Envelope[:]))
	}
	return append(lists, s.Named(r.Class, r.Name))
}

// WrittenErasure is the Erasure without the vectors of its texts: the content of target, and that of
// every record of the same bytes, since another promotion's proof holds them too.
func (s Space) WrittenErasure(target Entry) (digests []envelope.Hash) {
	digests = target.Contents()
	if target.Record != nil && target.Record.Content != none {
		for e := range s.Entries(s.Naming(target.Record.Content)) {
			digests = append(digests, e.Contents()...)
		}
	}
	slices.SortFunc(digests, func(a, b envelope.Hash) int { return slices.Compare(a[:], b[:]) })
	return slices.DeleteFunc(slices.Compact(digests), s.Erased)
}

// ErasureOfAll returns the content that erasing all the targets removes.
func (s Space) ErasureOfAll(targets []Entry) map[envelope.Hash]bool {
	erased := map[envelope.Hash]bool{}
	for _, digest := range slices.Concat(Map(targets, s.Erasure)...) {
		erased[digest] = true
	}
	return erased
}
