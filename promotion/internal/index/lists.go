package index

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// List names a list of positions. It is hashed, as imported names may be of any
// length, and in two halves, so that the lists about one digest share a page of the index.
func (s Space) List(about string, which ...string) derived.Key {
	const pageLength = len("sha256:") + 16
	var room [256]byte
	name := derived.Record(room[:0]).Text(s.Name).Text(about)
	for _, part := range which {
		name = name.Text(part)
	}
	exact := sha256.Sum256(name)
	page := fnv.New64a()
	_, _ = page.Write(append(append(room[:0], s.Name...), about[:min(len(about), pageLength)]...)) // it never fails
	key := binary.BigEndian.AppendUint32(append(room[:0], listTable...), uint32(page.Sum64()))
	return derived.Key(append(key, exact[:16]...))
}

// Everything lists the space's entries.
func (s Space) Everything() derived.Key { return s.List("", "all") }

// Claims lists the first record of each claim.
func (s Space) Claims() derived.Key { return s.List("", "claims") }

// Named lists the records of one name.
func (s Space) Named(class promotion.Class, name string) derived.Key {
	return s.List(name, "record", string(class))
}

// EdgeList lists the links that have one id.
func (s Space) EdgeList(id string) derived.Key { return s.List(id, "edge") }

// Into lists the links to a name.
func (s Space) Into(target string) derived.Key { return s.List(target, "into") }

// OutOf lists the links from a name.
func (s Space) OutOf(source string) derived.Key         { return s.List(source, "out") }
func (s Space) statusChanges(claim string) derived.Key  { return s.List(claim, "status") }
func (s Space) anchorsOf(bundleKind string) derived.Key { return s.List(bundleKind, "anchors") }

// MergedInto lists the approved merges that have a memory as a source.
func (s Space) MergedInto(memory string) derived.Key { return s.List(memory, "merged") }

// EvidenceOf lists the records of some bytes as evidence.
func (s Space) EvidenceOf(digest envelope.Hash) derived.Key {
	return s.List(digest.String(), "evidence")
}

// ArtifactList lists what was supplied under a digest.
func (s Space) ArtifactList(digest envelope.Hash) derived.Key {
	return s.List(digest.String(), "artifact")
}

// Naming lists the entries that name some content.
func (s Space) Naming(content envelope.Hash) derived.Key { return s.List(content.String(), "content") }

// Event lists the entry that stands for an event of the imported Magpie history.
func (s Space) Event(seq uint64) derived.Key { return s.List("", "event", strconv.FormatUint(seq, 10)) }

// Verdicts lists the verdicts of one act on an entry.
func (s Space) Verdicts(act promotion.Act, target envelope.Hash) derived.Key {
	return s.List(target.String(), "verdict", string(act))
}

// AnchorList lists the anchors or the bundles with one key.
func (s Space) AnchorList(what string, a standing.Anchor) derived.Key {
	return s.List(a.Root, what, a.BundleKind, a.Algorithm, a.Profile, a.Run)
}

// Alike lists the links that say the same. Support is shared, so that a claim
// promoted by two seats has one edge to check; any other link is its author's own.
func (s Space) Alike(seat string, l promotion.Link) derived.Key {
	if l.Relation == standing.Supports && l.Source != "" {
		seat = ""
	}
	return s.List(l.Target, "link", seat, string(l.Relation), l.Source, l.Scope)
}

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
