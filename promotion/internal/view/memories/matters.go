package memories

import (
	"cmp"
	"slices"
	"time"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Raises reports whether an entry could make a matter of an item.
func Raises(e promotion.Entry) bool {
	switch {
	case e.Import != nil:
		return false
	case e.Is(promotion.Memory):
		return e.Record.Memory.Merge
	case e.Is(promotion.Decision):
		return e.Record.Event.Target != "" || e.Record.Event.Birth == decision.Pending
	}
	return opposes(e.Link) || e.Does(promotion.Dispute) || e.Does(promotion.Check)
}

// Matters returns those of the items that were left unsettled after a position, and whether it looked at only some.
func Matters(r *index.Reader, after int64, now time.Time) (matters []recall.Matter, partial bool) {
	m, looked := readerOf(r), 0
	for unsettledAt, position := range m.s.listed(m.s.unsettled()) {
		if unsettledAt <= after {
			break
		}
		if looked == recall.MaxMatters {
			return matters, true
		}
		looked++
		matters = append(matters, m.matters(r.At(position), now)...)
	}
	return matters, false
}

// MattersAround returns those of the items that some entries bear on.
func MattersAround(r *index.Reader, entries []index.Entry, now time.Time) (matters []recall.Matter) {
	m := readerOf(r)
	firsts := slices.Concat(index.Map(entries, m.s.bearsOn)...)
	for _, first := range index.ByPosition(firsts) {
		if m.s.placeOf(first).unsettledAt > 0 {
			matters = append(matters, m.matters(first, now)...)
		}
	}
	return matters
}

// itemFor describes an item with the denial that a query gives it. Damaged content counts as erased, and hides no other.
func (m reader) itemFor(first index.Entry, q recall.Query, now time.Time) recall.Item {
	item := m.item(first)
	item.Denial = q.Deny(item, now)
	if m.r.Err != nil {
		m.r.Err, item.Denial = nil, recall.Erased
	}
	return item
}

// matters is the one rule of what waits because of an item. Nothing waits because of one that recall denies.
func (m reader) matters(first index.Entry, now time.Time) []recall.Matter {
	item := m.itemFor(first, recall.Query{}, now)
	switch {
	case item.Denial == recall.Unapproved:
		return m.pendingMerge(first, item)
	case item.Denial != "":
		return nil
	case item.Decides():
		return slices.Concat(m.disputes(first, item), m.proposals(first, item, now), m.pendingDecision(first, item, now))
	}
	return slices.Concat(m.disputes(first, item), m.proposals(first, item, now), m.bareReplacements(first, item, now))
}

// matter starts one about an item, which an entry raised.
func (m reader) matter(sort recall.MatterSort, item recall.Item, raised index.Entry) recall.Matter {
	matter := m.r.Matter(sort, raised)
	matter.ID, matter.Kind = item.Handle(), item.Kind
	return matter
}

// authors returns the seats that answer for an item. Whoever imported it only copied it.
func (m reader) authors(first index.Entry) []string {
	if first.Import != nil {
		return nil
	}
	return []string{cmp.Or(senderOf(first), first.Seat), first.Seat, m.s.current(first).Seat}
}

func (m reader) author(first index.Entry) string { return cmp.Or(m.authors(first)...) }

// disputes gives one matter for each seat that objects, raised by its latest objection.
// One that has proposed a replacement has that as its matter.
func (m reader) disputes(first index.Entry, item recall.Item) (matters []recall.Matter) {
	if !item.Disputed() {
		return nil
	}
	objections := slices.DeleteFunc(m.s.All(m.s.Into(first.Name())), func(e index.Entry) bool {
		return e.Link.Relation != standing.Contradicts || m.s.Withdrawn(e)
	})
	objectors := slices.Clone(item.DisputedBy)
	switch item.Kind {
	case recall.Memory: // a conflict has two sides
		for _, link := range m.links(m.s.OutOf(first.Name()), standing.Contradicts) {
			if slices.Contains(item.ContradictedBy, link.Link.Target) {
				objections, objectors = append(objections, link), append(objectors, link.Seat)
			}
		}
	case recall.Decision, recall.Foreclosure:
		for _, link := range slices.Clone(objections) {
			objections = append(objections, m.s.All(m.s.Verdicts(promotion.Check, link.ID))...)
		}
		objections = append(objections, m.s.All(m.s.Verdicts(promotion.Dispute, first.ID))...)
	}
	objections = index.ByPosition(objections)
	slices.Sort(objectors)
	for _, objector := range slices.Compact(objectors) {
		if slices.ContainsFunc(item.Proposals, func(p standing.Proposal) bool { return p.Seat == objector }) {
			continue
		}
		raised := first
		for _, e := range objections {
			if m.speaker(e) == objector || e.Seat == objector {
				raised = e
			}
		}
		matter := m.matter(recall.OpenDispute, item, raised)
		matter.Author, matter.Other = m.author(first), m.r.Seats.Seat(objector).Name
		matter.For = m.r.Present(slices.DeleteFunc(m.authors(first), func(seat string) bool { return seat == objector }))
		if len(matter.For) > 0 {
			matters = append(matters, matter)
		}
	}
	return matters
}

// speaker is the seat behind an entry. For a link from a claim that came by mail that is its sender.
func (m reader) speaker(e index.Entry) string {
	if e.Link == nil {
		return e.Seat
	}
	return standing.Disputers(m.r, []standing.Edge{{Act: standing.Act{Seat: e.Seat}, Source: e.Link.Source}})[0]
}

// pendingMerge waits for the authors of the sources and the approvers. Any other member may approve it too,
// and is asked only if there is none of those.
func (m reader) pendingMerge(merge index.Entry, item recall.Item) []recall.Matter {
	asked := m.r.Approvers()
	for i, source := range m.s.mergedFrom(merge) {
		if m.denial(source) != "" || m.s.current(source).ID != merge.Record.Memory.Sources[i] {
			return nil // the gate would refuse the approval
		}
		asked = append(asked, m.authors(source)...)
	}
	matter := m.matter(recall.PendingMerge, item, merge)
	matter.For = m.r.Present(m.r.IndependentOf(merge.Seat, asked))
	if len(matter.For) == 0 {
		matter.For = m.r.Present(m.r.IndependentOf(merge.Seat, m.r.Regulars()))
	}
	return []recall.Matter{matter}
}

// pendingDecision is a decision that revises another seat's, or else one that awaits a check where there is an approver.
func (m reader) pendingDecision(first index.Entry, item recall.Item, now time.Time) []recall.Matter {
	if first.Import != nil || item.Overturned() || len(item.ProposedFor) > 0 {
		return nil
	}
	parent, revises := m.s.named(first.Record.Event.Target)
	if revises && parent.Seat != first.Seat && m.itemFor(parent, recall.Query{}, now).Denial == "" {
		return m.replacement(parent, item, first, now)
	}
	matter := m.matter(recall.PendingDecision, item, first)
	matter.For = m.r.Present(m.r.IndependentOf(first.Seat, m.r.Approvers()))
	if decision.Status(item.Status) != decision.Pending || len(matter.For) == 0 {
		return nil
	}
	return []recall.Matter{matter}
}

// proposals are the replacements that dispute an item until they are accepted.
// One that several seats propose is one matter, raised by the first.
func (m reader) proposals(first index.Entry, item recall.Item, now time.Time) (matters []recall.Matter) {
	seen := map[string]bool{}
	for _, dispute := range item.Disputes {
		proposed := slices.Contains(item.Proposals, standing.Proposal{ID: dispute.With, Seat: dispute.Seat})
		if proposed && !seen[dispute.With] {
			seen[dispute.With] = true
			next, _ := m.s.named(dispute.With)
			link, _ := m.s.ByID(dispute.Link)
			matters = append(matters, m.replacement(first, m.itemFor(next, recall.Query{}, now), link, now)...)
		}
	}
	return matters
}

// bareReplacements are the other supersedes links into a claim or a memory that still holds, which have had no effect.
func (m reader) bareReplacements(first index.Entry, item recall.Item, now time.Time) (matters []recall.Matter) {
	for _, link := range m.links(m.s.Into(item.ID), standing.Supersedes) {
		next, found := m.s.named(link.Link.Source)
		proposed := slices.Contains(item.Proposals, standing.Proposal{ID: link.Link.Source, Seat: link.Seat})
		if !found || proposed || next.ID == first.ID || link.Import != nil || m.s.Rejected(link) {
			continue
		}
		scope := first.Record.Scope
		if first.Is(promotion.Claim) && (!next.Is(promotion.Claim) || next.Record.Scope != scope || link.Link.Scope != scope) {
			continue // no approval would make it count
		}
		successor := m.itemFor(next, recall.Query{}, now)
		if successor.Denial == "" {
			matters = append(matters, m.replacement(first, successor, link, now)...)
		}
	}
	return matters
}

// replacement waits for the authors of the old item and the approvers, until one of them disputes the new one.
func (m reader) replacement(old index.Entry, successor recall.Item, raised index.Entry, now time.Time) []recall.Matter {
	asked := append(m.authors(old), m.r.IndependentOf(raised.Seat, m.r.Approvers())...)
	asked = slices.DeleteFunc(asked, func(seat string) bool { return seat == raised.Seat })
	if slices.ContainsFunc(successor.DisputedBy, func(seat string) bool { return slices.Contains(asked, seat) }) {
		return nil
	}
	matter := m.matter(recall.PendingReplacement, successor, raised)
	matter.Replaces = m.itemFor(old, recall.Query{}, now).Handle()
	matter.Author, matter.For = m.author(old), m.r.Present(asked)
	return []recall.Matter{matter}
}
