package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// ImportedID is what an entry holds of an id that its memory had elsewhere. An id of ours stays as it is,
// so that its start finds it. Any other is hashed, since no erasure reaches an entry.
func ImportedID(id string) envelope.Hash {
	if hash, ours := envelope.ParseHash(id); ours {
		return hash
	}
	return envelope.HashOf([]byte("SAIPOST-IMPORTED-ID-1\x00" + id))
}

// MemoryImport is what a draft has made of some memories.
type MemoryImport struct {
	// Firsts has the first entry of each memory, whether that is in the draft or was in the space.
	Firsts []envelope.Hash
	// New is the memories of the draft, which are its first entries. Its links follow them.
	New   []recall.Foreign
	Links int
	// StrayLinks counts those that were left out, as their other end is no one imported memory.
	StrayLinks int
	// SharedIDs lists the ids that a new memory has in common with another.
	SharedIDs []string
}

// ImportMemories adds memories that recall denies until they are released, and the links between them.
func (d *Draft) ImportMemories(memories []recall.Foreign) { d.ImportBeside(memories, nil) }

// ImportBeside is ImportMemories for an empty draft, and a space that earlier imports have brought memories to.
// It leaves out what is there already, whoever imported it.
func (d *Draft) ImportBeside(memories []recall.Foreign, earlier []recall.Imported) (made MemoryImport) {
	known, before, now := map[sameness]envelope.Hash{}, owners{}, owners{}
	for _, m := range earlier {
		know(known, m)
		if m.Denial != recall.Forgotten {
			before.add(m.Origin.IDs, m.First)
		}
	}
	for i, m := range memories {
		m.Place = cmp.Or(m.Place, i+1)
		// The same each time, and no help in guessing erased words.
		mark := envelope.HashOf(d.Key.Sign("SAIPOST-MEMORY-ORIGIN-1", m.Origin[:]))
		in := recall.Imported{Mark: mark, Words: recall.WordsOf(m.Text), Origin: originOf(m)}
		in.First = cmp.Or(known[sameness{hash: mark}], known[sameness{in.Words, m.ID}])
		if in.First == none {
			in.First = d.importMemory(m, in)
			know(known, in)
			made.New = append(made.New, m)
		}
		now.add(in.Origin.IDs, in.First)
		before.add(in.Origin.IDs, in.First)
		made.Firsts = append(made.Firsts, in.First)
	}
	for _, m := range made.New {
		if len(before[m.ID]) > 1 {
			made.SharedIDs = append(made.SharedIDs, m.ID)
		}
	}
	made.SharedIDs = slices.Compact(slices.Sorted(slices.Values(made.SharedIDs)))
	d.importLinks(memories, &made, func(id string) envelope.Hash { return cmp.Or(now.only(id), before.only(id)) })
	return made
}

// sameness is what makes a memory one that is there: its importer's mark, or its words with its id if it has one.
type sameness struct {
	hash envelope.Hash
	id   string
}

func know(known map[sameness]envelope.Hash, m recall.Imported) {
	known[sameness{hash: m.Mark}] = m.First
	for _, id := range append([]string{""}, m.Origin.IDs...) {
		known[sameness{m.Words, id}] = m.First
	}
}

// owners has, by imported id, the first entries of up to two memories that have it.
type owners map[string][]envelope.Hash

func (o owners) add(ids []string, first envelope.Hash) {
	for _, id := range ids {
		if len(o[id]) < 2 && !slices.Contains(o[id], first) {
			o[id] = append(o[id], first)
		}
	}
}

func (o owners) only(id string) envelope.Hash {
	if len(o[id]) != 1 {
		return none
	}
	return o[id][0]
}

// originOf adds a memory's id to those that it had before. Of too many it keeps the first and the latest.
func originOf(m recall.Foreign) recall.Origin {
	origin := m.From
	if m.ID != "" && len(m.ID) <= recall.MaxName && !slices.Contains(origin.IDs, m.ID) {
		origin.IDs = append(slices.Clone(origin.IDs), m.ID)
	}
	if over := len(origin.IDs) - recall.MaxIDs; over > 0 {
		origin.IDs = slices.Delete(slices.Clone(origin.IDs), 1, 1+over)
	}
	return origin
}

func (d *Draft) importMemory(m recall.Foreign, in recall.Imported) envelope.Hash {
	at, sound := len(d.submission.Entries), d.err == nil
	prose := Prose{Text: m.Text, Vector: m.Vector}
	if len(in.Origin.IDs) > 0 || in.Origin.File != "" {
		prose.Origin = &in.Origin
	}
	r := Record{Class: Memory, Memory: &Remembered{Class: m.Class, Expires: m.Expires, IDs: importedIDs(prose.Origin)}}
	r = d.with(r, prose)
	e := Entry{Record: &r, Import: &Import{Format: FromMemories, Hash: in.Mark}}
	id := d.add(e, "")
	if sound {
		d.err = NameItem(d.err, at, e)
	}
	if d.err == nil && m.Secrets != "" && blank(d.AllowSecret) {
		d.err = refusal.SecretFound.New("%s has %s", refusal.Quote(m.From.File), m.Secrets)
	}
	return id
}

func importedIDs(origin *recall.Origin) (hashes []envelope.Hash) {
	if origin == nil {
		return nil
	}
	for _, id := range origin.IDs {
		hashes = append(hashes, ImportedID(id))
	}
	return hashes
}

// importedRelations are those that an import brings along. Support is not among them, as trust does not travel.
var importedRelations = []standing.Relation{
	standing.Contradicts, standing.Supersedes, standing.DerivedFrom, standing.Relates,
}

func (d *Draft) importLinks(memories []recall.Foreign, made *MemoryImport, find func(id string) envelope.Hash) {
	drafted := map[Link]bool{}
	for i, m := range memories {
		for _, list := range []struct {
			ids      recall.IDs
			relation standing.Relation
			inward   bool
		}{
			{m.Links.ContradictedBy, standing.Contradicts, true},
			{m.Links.SupersededBy, standing.Supersedes, true},
			{m.Links.Supersedes, standing.Supersedes, false},
			{m.Links.Sources, standing.DerivedFrom, false},
			{m.Links.Related, standing.Relates, false},
		} {
			for _, id := range list.ids {
				source, target := made.Firsts[i], find(id)
				if target == none || target == source {
					made.StrayLinks++
					continue
				}
				if list.inward {
					source, target = target, source
				}
				link, in := importedLink(list.relation, source.String(), target.String())
				back, _ := importedLink(list.relation, target.String(), source.String())
				if drafted[link] || drafted[back] { // both ends may name it
					continue
				}
				drafted[link] = true
				d.add(Entry{Link: &link, Import: &in}, "")
			}
		}
	}
	made.Links = len(drafted)
}

// importedLink names a link by what it says, so that the same one is never imported twice.
func importedLink(relation standing.Relation, source, target string) (Link, Import) {
	hash := envelope.HashOf(fmt.Appendf(nil, "%s %s %s", relation, source, target))
	link := Link{Name: hash.String(), Relation: relation, Source: source, Target: target, Scope: DefaultScope}
	return link, Import{Format: FromMemories, Hash: hash}
}

func inspectImportedLink(e Entry) error {
	l := *e.Link
	link, in := importedLink(l.Relation, l.Source, l.Target)
	if l != link || *e.Import != in || l.Source == l.Target || !slices.Contains(importedRelations, l.Relation) {
		return malformed(e, "is no link that an import of memories brings")
	}
	return nil
}

// originFits reports whether the origin in an entry's content goes with that entry.
func originFits(e Entry, origin *recall.Origin) bool {
	if !e.From(FromMemories) {
		return origin == nil
	}
	return (origin == nil || origin.Fits()) && slices.Equal(e.Record.Memory.IDs, importedIDs(origin))
}

// Name puts into a refusal where its memory is in its file, in place of what NameItem said.
func (made MemoryImport) Name(err error) error {
	var refused *refusal.Error
	if !errors.As(err, &refused) {
		return err
	}
	var at int
	item, why, _ := strings.Cut(refused.Message, ": ")
	_, other := fmt.Sscanf(item, "memory %d", &at)
	if other != nil || at < 1 || at > len(made.New) {
		return err
	}
	m, named := made.New[at-1], *refused
	item = fmt.Sprint("memory ", m.Place, withID(m.ID))
	if m.ID == "" && m.From.Line > 0 {
		item = fmt.Sprintf("the note on line %d of %s", m.From.Line, refusal.Quote(m.From.File))
	}
	named.Message = item + ": " + why
	return &named
}
