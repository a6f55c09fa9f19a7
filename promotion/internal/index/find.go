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

// Unknown refuses a typed id.
func (s Space) Unknown(typed string) error {
	return refusal.UnknownEntry.New("the space %s has nothing with the id %s", s.Name, refusal.Quote(typed))
}

// Find returns the entries that a typed id stands for: an imported id, or the
// start of the id of an entry, a record, some evidence or a promoted envelope.
// For a claim they are all its assertions, for a memory its versions, and for evidence all records of its bytes.
func (s Space) Find(typed string) ([]Entry, error) {
	found, err := s.findByPrefix(typed)
	if err == nil && found[0].Is(promotion.Memory) && found[0].Record.Base == 0 {
		return s.All(s.Named(promotion.Memory, found[0].Name())), nil
	}
	if err == nil && (found[0].Import == nil || strings.Contains(found[0].ID.String(), typed) && len(typed) >= len(none.Hex())) {
		return found, nil // no imported name takes the place of an id of ours
	}
	for _, list := range []derived.Key{s.Named(promotion.Claim, typed), s.Named(promotion.Evidence, typed), s.EdgeList(typed), s.Named(promotion.Decision, typed)} {
		if s.Has(list) {
			return s.All(list), nil
		}
	}
	return s.orImported(typed, found, err)
}

func (s Space) findByPrefix(typed string) ([]Entry, error) {
	prefix, err := envelope.ParsePrefix(typed)
	if err != nil {
		return nil, s.Unknown(typed)
	}
	var id envelope.Hash
	var found []Entry
	for key := range s.Range(s.idKey(prefix.Bytes()), "") {
		key, position := key.CutInt()
		if hash := envelope.Hash([]byte(key[len(key)-len(id):])); prefix.Matches(hash) {
			if len(found) > 0 && hash != id {
				return nil, refusal.AmbiguousID.New("several ids start with %s", prefix)
			}
			id, found = hash, append(found, s.At(position))
		}
	}
	// Evidence may cite the id of an entry, a record or an envelope, which then still means that.
	if i := slices.IndexFunc(found, func(e Entry) bool { return e.ID == id || e.Is(promotion.Claim) || e.Is(promotion.Decision) }); i >= 0 {
		found = found[i : i+1]
		if found[0].Is(promotion.Claim) {
			return s.All(s.Named(promotion.Claim, found[0].Record.Name)), nil
		}
	}
	if len(found) == 0 {
		return nil, s.Unknown(typed)
	}
	return found, nil
}

// FindClaim returns the id of the claim that is meant. In an imported history,
// which may speak of claims that it never asserts, any id will do.
func (s Space) FindClaim(typed string) (string, error) {
	if _, err := envelope.ParsePrefix(typed); err != nil && s.Has(s.Event(0)) {
		return typed, nil
	}
	found, err := s.Find(typed)
	if err != nil {
		return "", err
	}
	if !found[0].Is(promotion.Claim) {
		return "", refusal.UnknownEntry.New("%s is not a claim, but an entry of the type %s", refusal.Quote(typed), found[0].Type())
	}
	return found[0].Record.Name, nil
}

// FindThat returns the first entry that a typed id stands for if that fits, and otherwise refuses with unknown.
func (s Space) FindThat(typed string, fits func(Entry) bool, unknown error) (Entry, error) {
	found, err := s.Find(typed)
	switch {
	case errors.Is(err, refusal.AmbiguousID):
		return Entry{}, err
	case err != nil || !fits(found[0]):
		return Entry{}, unknown
	}
	return found[0], nil
}
