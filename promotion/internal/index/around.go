package index

import (
	"cmp"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// RelyingOn returns the entries that name some content, and the links from it as evidence.
func (s Space) RelyingOn(digest envelope.Hash) []Entry {
	entries, names := s.All(s.Naming(digest)), map[string]bool{}
	for _, e := range s.All(s.Naming(digest), s.EvidenceOf(digest)) {
		if e.Is(promotion.Evidence) && !names[e.Record.Name] {
			names[e.Record.Name], entries = true, slices.AppendSeq(entries, s.Entries(s.OutOf(e.Record.Name)))
		}
	}
	return entries
}

// Redacted returns the first record that withheld these bytes.
func (s Space) Redacted(digest envelope.Hash) (*promotion.Record, bool) {
	e, found := s.FirstThat(s.EvidenceOf(digest), func(e Entry) bool { return len(e.Record.Withheld) > 0 })
	return e.Record, found
}

// Withheld reports whether the space has a redacted copy in place of these bytes.
func (s Space) Withheld(digest envelope.Hash) bool {
	if s.Has(s.Naming(digest)) {
		return false
	}
	copied, found := s.Redacted(digest)
	return found && !s.Erased(copied.Content)
}

// LinksOf returns the links into and out of some records.
func (s Space) LinksOf(records []Entry) (links []Entry) {
	seen := map[string]bool{}
	for _, e := range records {
		if slices.ContainsFunc([]promotion.Class{promotion.Claim, promotion.Evidence, promotion.Decision, promotion.Memory}, e.Is) && !seen[e.Name()] {
			seen[e.Name()] = true
			links = append(links, s.All(s.Into(e.Name()), s.OutOf(e.Name()))...)
		}
		if e.Is(promotion.Memory) && e.Record.Base > 0 { // evidence is for one version
			links = slices.AppendSeq(links, s.Entries(s.Into(e.ID.String())))
		}
	}
	return ByPosition(links)
}

// ExportedBefore reports whether an earlier entry named the bytes of this evidence or closure item, which may be large.
func (s Space) ExportedBefore(e promotion.Entry, digest envelope.Hash, position int64) bool {
	shared := e.Record != nil && !e.Is(promotion.Claim) && digest == e.Record.Content && digest != e.Words
	return shared && s.hasBefore(s.Naming(digest), position)
}

// Neighbourhood is a claim's assertions, the links into it, the first record of
// each link's source, the links into such evidence, and the verdicts on all those.
func (s Space) Neighbourhood(claim string) (found []int64) {
	var add func(e Entry)
	add = func(e Entry) {
		found = append(found, e.Position)
		for _, act := range []promotion.Act{promotion.Check, promotion.Ratify, promotion.Withdraw, promotion.Erase, promotion.Reject} {
			for verdict := range s.Entries(s.Verdicts(act, e.ID)) {
				add(verdict)
			}
		}
	}
	for e := range s.Entries(s.Named(promotion.Claim, claim)) {
		add(e)
	}
	for link := range s.Entries(s.Into(claim)) {
		add(link)
		if source, ok := s.First(s.Named(promotion.Claim, link.Link.Source)); ok {
			add(source)
		}
		if source, ok := s.First(s.Named(promotion.Evidence, link.Link.Source)); ok {
			add(source)
			for e := range s.Entries(s.Into(link.Link.Source)) {
				add(e)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// ByPosition sorts entries into the order of the log, each once.
func ByPosition(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Position, b.Position) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Position == b.Position })
}

// namesOf returns the names under which some bytes are evidence, sorted.
func (s Space) namesOf(digest envelope.Hash) []string {
	names := Map(s.All(s.EvidenceOf(digest)), func(e Entry) string { return e.Record.Name })
	slices.Sort(names)
	return slices.Compact(names)
}

// VerdictsOn returns every verdict on some entries.
func (s Space) VerdictsOn(entries []Entry) (verdicts []Entry) {
	for _, e := range entries {
		for _, act := range promotion.Acts() {
			verdicts = append(verdicts, s.All(s.Verdicts(act, e.ID))...)
		}
	}
	return verdicts
}

// Unreleased returns the holds, and then the expiries, that stood on an item before a position.
// first is the item's first entry.
func (s Space) Unreleased(first Entry, before int64) (acts []Entry) {
	var released int64
	for position := range Positions(s.View, s.Verdicts(promotion.Release, first.ID), 0) {
		if position < before {
			released = position
		}
	}
	for _, act := range []promotion.Act{promotion.Hold, promotion.Expire} {
		for position := range Positions(s.View, s.Verdicts(act, first.ID), released) {
			if position < before {
				acts = append(acts, s.At(position))
			}
		}
	}
	return acts
}

// SetAside says whether an item was held or expired before a position, and not released.
func (s Space) SetAside(first Entry, before int64) standing.SetAside {
	acts := s.Unreleased(first, before)
	switch {
	case len(acts) == 0:
		return ""
	case acts[0].Does(promotion.Hold):
		return standing.Held
	}
	return standing.Expired
}
