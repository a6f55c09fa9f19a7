package index

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
)

// Erasures lists the erasures of every space.
func Erasures(v *derived.View) derived.Key { return Log(v).List("", "erasures") }

// Forks lists the copies that forks have made of an entry, in whichever spaces.
func Forks(v *derived.View, original envelope.Hash) derived.Key {
	return Log(v).List(original.String(), "forks")
}

// erasuresOf lists the verdicts that have erased some content.
func (s Space) erasuresOf(digest envelope.Hash) derived.Key { return s.List(digest.String(), "erased") }

// restorings lists the entries that have brought some content back.
func (s Space) restorings(digest envelope.Hash) derived.Key {
	return s.List(digest.String(), "restored")
}

// Spaces returns the names of those that have entries.
func Spaces(v *derived.View) (names []string) {
	for key := range v.Range(countTable, "") {
		name := strings.TrimSuffix(string(key[len(countTable):]), "\x00")
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// foldErasure marks the content that a new entry erases or brings back, and returns the former.
func (s Space) foldErasure(b *derived.Batch, e Entry) (erases []envelope.Hash) {
	if e.From(promotion.FromFork) {
		b.Put(Forks(s.View, e.Import.Hash).Int(e.Position), nil)
	}
	for _, digest := range e.Restores {
		b.Delete(ErasedTable + s.ContentKey(digest))
		b.Put(s.restorings(digest).Int(e.Position), nil)
		increment(b, ErasuresKey) // what was made from content while this was absent is out of date
	}
	if !e.Does(promotion.Erase) {
		return nil
	}
	erases = s.Erasure(s.TargetOf(e.Entry))
	increment(b, ErasuresKey)
	b.Put(Erasures(s.View).Int(e.Position), nil)
	for _, digest := range erases {
		b.Put(ErasedTable+s.ContentKey(digest), derived.Record(nil).Int(e.Position))
		b.Put(s.erasuresOf(digest).Int(e.Position), nil)
	}
	return erases
}

// Erasers returns the seats that have erased some content, even if it has come back since.
func (s Space) Erasers(digest envelope.Hash) []string {
	return Map(s.All(s.erasuresOf(digest)), func(e Entry) string { return e.Seat })
}

// Binds reports whether what one seat has erased is barred to another: its own erasure is, and an approver's.
func (r *Reader) Binds(eraser, seat string) bool {
	return eraser == seat || eraser == "" || r.Approver(eraser)
}

// Barred reports whether some content is erased, and a seat may not bring it back.
func (r *Reader) Barred(digest envelope.Hash, seat string) bool {
	binds := func(eraser string) bool { return r.Binds(eraser, seat) }
	return r.Erased(digest) && slices.ContainsFunc(r.Erasers(digest), binds)
}

// Restorable returns the erased content that an entry may bring back. What is salted never comes back.
func (r *Reader) Restorable(e promotion.Entry) (digests []envelope.Hash) {
	for _, digest := range e.Contents() {
		if !promotion.OfAView(e) && digest != e.Words && r.Erased(digest) && !r.Barred(digest, e.Seat) {
			digests = append(digests, digest)
		}
	}
	return digests
}

// ToStore returns the content that is stored with a new entry: what no entry has named yet, and what it restores.
func (s Space) ToStore(e promotion.Entry, restores []envelope.Hash) []envelope.Hash {
	return slices.DeleteFunc(e.Contents(), func(digest envelope.Hash) bool {
		return s.Has(s.Naming(digest)) && !slices.Contains(restores, digest)
	})
}

// StoredAt returns the position of the entry that some content was last stored with.
func (s Space) StoredAt(digest envelope.Hash) (position int64) {
	for position = range Positions(s.View, s.Naming(digest), 0) {
		break
	}
	for later := range Positions(s.View, s.restorings(digest), 0) {
		position = later
	}
	return position
}

// Citing returns the assertions of the claims whose records cite some evidence.
func (s Space) Citing(digest envelope.Hash) (assertions []Entry) {
	for _, link := range s.All(Map(s.namesOf(digest), s.OutOf)...) {
		for claim := range s.Entries(s.Named(promotion.Claim, link.Link.Target)) {
			if slices.Contains(claim.Record.Cites, digest) {
				assertions = append(assertions, claim)
			}
		}
	}
	return ByPosition(assertions)
}
