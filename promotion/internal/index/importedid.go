package index

import (
	"errors"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
)

// maxSharing is the most memories that a refusal names for one id.
const maxSharing = 5

const importedIDTable derived.Key = "f" // space, the ImportedID of a memory, position

// ImportedMemories lists the first entries of those that imports have brought.
func (s Space) ImportedMemories() derived.Key { return s.List("", "imported memories") }

func (s Space) importedIDKey(start []byte) derived.Key {
	return importedIDTable.Name(s.Name) + derived.Key(start)
}

// listsOfImport returns the lists that a record joins if it is an imported memory.
func (s Space) listsOfImport(e Entry) []derived.Key {
	if !e.From(promotion.FromMemories) {
		return nil
	}
	byID := Map(e.Record.Memory.IDs, func(id envelope.Hash) derived.Key { return s.importedIDKey(id[:]) })
	return append(byID, s.ImportedMemories())
}

// AwaitsRelease reports whether a link came with an import, and its source was not released before a position.
// Such a link replaces nothing, or words that no member has let in could end a memory that one has.
func (s Space) AwaitsRelease(link Entry, before int64) bool {
	if !link.From(promotion.FromMemories) {
		return false
	}
	source, _ := s.First(s.Named(promotion.Memory, link.Link.Source))
	return !s.hasBefore(s.Verdicts(promotion.Release, source.ID), before)
}

// findImported returns the versions of the memory that was imported with an id that has a prefix, or none.
// One that is forgotten gives way to any other, and of several others none is chosen.
func (s Space) findImported(typed string, prefix envelope.Prefix) ([]Entry, error) {
	var forgotten, live []Entry
	for key := range s.Range(s.importedIDKey(prefix.Bytes()), "") {
		key, position := key.CutInt()
		if !prefix.Matches(envelope.Hash([]byte(key[len(key)-len(none):]))) {
			continue
		}
		e := s.At(position)
		if s.EndedBefore(e.ID, End) {
			forgotten = []Entry{e}
		} else if !slices.ContainsFunc(live, func(other Entry) bool { return other.ID == e.ID }) {
			live = append(live, e)
		}
		if len(live) == maxSharing {
			break
		}
	}
	if len(live) > 1 {
		own := Map(live, func(e Entry) string { return e.ID.Short() })
		return nil, refusal.AmbiguousID.New("several memories were imported with the id %s", refusal.Quote(typed)).
			WithHint("Give the id that one has here: %s. Forgetting the others frees the imported id.", strings.Join(own, ", "))
	}
	found := slices.Concat(live, forgotten)
	if len(found) == 0 {
		return nil, nil
	}
	return s.All(s.Named(promotion.Memory, found[0].Name())), nil
}

// orImported is the last step of Find. A whole imported id comes before what was found by the start of an id,
// and the start of an imported one after it.
func (s Space) orImported(typed string, found []Entry, errFound error) ([]Entry, error) {
	id := promotion.ImportedID(strings.TrimSpace(typed))
	versions, err := s.findImported(typed, id.Prefix())
	prefix, notPrefix := envelope.ParsePrefix(typed)
	if versions == nil && err == nil && notPrefix == nil && errors.Is(errFound, refusal.UnknownEntry) {
		versions, err = s.findImported(typed, prefix)
	}
	if versions == nil && err == nil {
		return found, errFound
	}
	return versions, err
}
