package index

import (
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
)

// Lineage is the revisions of a document, a rule or a memory, which count from 1.
type Lineage struct {
	space Space
	key   derived.Key
}

// Lineage returns that of a name, in any letter case.
func (s Space) Lineage(class promotion.Class, name string) Lineage {
	return Lineage{s, s.List(strings.ToLower(name), "revisions", string(class))}
}

// Head is the current revision, or 0.
func (l Lineage) Head() int64 { return Number(l.space.View, l.key) }

// Revision returns the entry that made one, or the zero Entry.
func (l Lineage) Revision(n int64) Entry {
	if f, found := l.space.Fields(l.key.Int(n)); found {
		return l.space.At(f.Int())
	}
	return Entry{}
}

// Current is the Revision at the Head.
func (l Lineage) Current() Entry { return l.Revision(l.Head()) }

// CheckBase is the one check of a base: it must be the current revision.
func (l Lineage) CheckBase(base int64) error {
	if head := l.Head(); base != head {
		return refusal.StaleWrite.New("it was written against revision %d, and the current one is %d", base, head)
	}
	return nil
}

// Advance makes an entry the next revision.
func (l Lineage) Advance(b *derived.Batch, e Entry) {
	increment(b, l.key)
	b.Put(l.key.Int(l.Head()), derived.Record(nil).Int(e.Position))
}
