package memories

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

type reader struct {
	r     *index.Reader
	s     space
	fates map[int64]*fate // by the position of an item's first entry
}

func readerOf(r *index.Reader) reader { return reader{r, space{r.Space}, map[int64]*fate{}} }

func senderOf(e index.Entry) string { return cmp.Or(e.Record.Promotion, &promotion.Promotion{}).Sender }

// links returns the links of a list that have one of the relations, and still stand.
func (m reader) links(list derived.Key, relations ...standing.Relation) []index.Entry {
	return slices.DeleteFunc(m.s.All(list), func(e index.Entry) bool {
		return !slices.Contains(relations, e.Link.Relation) || !m.r.Stands(e)
	})
}

// successors returns what has taken the place of a memory.
func (m reader) successors(first index.Entry) (names []string) {
	for merge := range m.s.Entries(m.s.MergedInto(first.Name())) {
		if !m.s.Rejected(merge) && !m.s.Withdrawn(merge) {
			names = append(names, merge.Name())
		}
	}
	for _, link := range m.links(m.s.Into(first.Name()), standing.Supersedes) {
		if Supersedes(m.r, link, first) {
			names = append(names, link.Link.Source)
		}
	}
	return names
}

// ended says why a memory is no more, if it is.
func (m reader) ended(first index.Entry) recall.Denial {
	switch {
	case !first.Is(promotion.Memory):
	case m.s.Rejected(first) && m.s.unapproved(first):
		return recall.Rejected
	case m.s.Rejected(first) || m.s.Withdrawn(first):
		return recall.Forgotten
	case len(m.successors(first)) > 0:
		return recall.Superseded
	}
	return ""
}

// denial is what the log says against serving a memory. For a claim or a decision, item adds to it.
func (m reader) denial(first index.Entry) recall.Denial {
	current, aside, ended := m.s.current(first), m.s.SetAside(first, index.End), m.ended(first)
	switch {
	case m.s.Erased(current.Record.Content) || current.Import != nil && m.s.Erased(current.Import.Line):
		return recall.Erased
	case ended == recall.Forgotten || ended == recall.Rejected:
		return ended
	case aside == standing.Held:
		return recall.Held
	case aside == standing.Expired:
		return recall.Expired
	case ended == "" && !first.Is(promotion.Claim) && m.r.Revoked(current):
		return recall.KeyRevoked
	case m.s.unapproved(first):
		return recall.Unapproved
	case m.s.unreleased(first):
		return recall.Unreleased
	}
	return ended
}

func otherEnd(link index.Entry, name string) string {
	if link.Link.Source == name {
		return link.Link.Target
	}
	return link.Link.Source
}

// conflicts returns the contradicts links to and from an item.
func (m reader) conflicts(first index.Entry) []index.Entry {
	into := m.links(m.s.Into(first.Name()), standing.Contradicts)
	return append(into, m.links(m.s.OutOf(first.Name()), standing.Contradicts)...)
}

// openConflicts leaves out those of which a side has ended, or whose evidence was invalidated.
func (m reader) openConflicts(first index.Entry) []index.Entry {
	return slices.DeleteFunc(m.conflicts(first), func(link index.Entry) bool { return !m.isOpen(link) })
}

// opponents returns what a memory or a decision is in conflict with by some links, and the weight of that.
// Each is listed and weighed once for every seat that says so.
func (m reader) opponents(first index.Entry, conflicts []index.Entry) (names []string, weight float64) {
	counted := map[[2]string]bool{}
	for _, link := range conflicts {
		name := otherEnd(link, first.Name())
		other, found := m.s.named(name)
		if found && m.ended(other) != "" || !found && !m.s.Has(m.s.Named(promotion.Evidence, name)) || counted[[2]string{name, link.Seat}] {
			continue
		}
		counted[[2]string{name, link.Seat}] = true
		weight += cmp.Or(link.Link.Weight, 1)
		names = append(names, name)
	}
	return names, weight
}

// reinforcement counts each seat once, so that repeating adds nothing.
func (m reader) reinforcement(first index.Entry) (weight float64) {
	bySeat := map[string]float64{}
	for _, link := range m.links(m.s.Into(first.Name()), standing.Supports) {
		if source, found := m.s.named(link.Link.Source); link.Link.Source == "" || found && m.ended(source) == "" {
			bySeat[link.Seat] = max(bySeat[link.Seat], cmp.Or(link.Link.Weight, 1))
		}
	}
	for _, seat := range slices.Sorted(maps.Keys(bySeat)) {
		weight += bySeat[seat]
	}
	return weight
}

func (m reader) attestations(current index.Entry) []recall.Attestation {
	all := []recall.Attestation{}
	for e := range m.s.Entries(m.s.Verdicts(promotion.Attest, current.ID)) {
		all = slices.DeleteFunc(all, func(a recall.Attestation) bool { return a.Seat == e.Seat })
		if m.r.Stands(e) {
			all = append(all, recall.Attestation{Seat: e.Seat, Level: e.Verdict.Level})
		}
	}
	return all
}

// evidence is the best state among what supports a name. judge says whether a link is checked, and whether it is invalidated.
func (m reader) evidence(name string, judge func(link, source index.Entry) (checked, invalidated bool)) recall.Evidence {
	best, order := recall.None, recall.EvidenceStates()
	for _, link := range m.links(m.s.Into(name), standing.Supports) {
		source, found := m.s.First(m.s.Named(promotion.Evidence, link.Link.Source))
		if !found {
			continue
		}
		state := recall.Cited
		switch checked, invalidated := judge(link, source); {
		case invalidated:
			state = recall.Invalidated
		case checked:
			state = recall.Checked
		case m.s.Holds(source.Record.Digest):
			state = recall.Available
		}
		best = order[max(slices.Index(order, best), slices.Index(order, state))]
	}
	return best
}

// withheld lists the evidence for or against a name of which the space has only a redacted copy.
func (m reader) withheld(name string) (digests []envelope.Hash) {
	for _, link := range m.links(m.s.Into(name), standing.Supports, standing.Contradicts) {
		hex, _, isEvidence := strings.Cut(link.Link.Source, "/")
		digest, _ := envelope.ParseHash(hex)
		if isEvidence && !slices.Contains(digests, digest) && m.s.Withheld(digest) {
			digests = append(digests, digest)
		}
	}
	return digests
}

// CheckCounts reports whether a check of a link to a memory or a decision stands. No author vouches for its own.
func CheckCounts(r *index.Reader, check, link, target index.Entry) bool {
	own := link.Link.Relation == standing.Supports && target.Import == nil && standing.SameParty(r, check.Seat, target.Seat)
	return !own && r.Stands(check)
}

// plainly judges the evidence of a memory or a decision.
func (m reader) plainly(target index.Entry) func(link, source index.Entry) (checked, invalidated bool) {
	return func(link, source index.Entry) (checked, invalidated bool) {
		for check := range m.s.Entries(m.s.Verdicts(promotion.Check, link.ID)) {
			checked = checked || CheckCounts(m.r, check, link, target)
		}
		return checked, decisions.Voided(m.r, source.Record.Digest)
	}
}

// Text returns what a recallable record says, and its vector.
func Text(r *index.Reader, e index.Entry) (text string, vector []float32) {
	switch {
	case e.From(promotion.FromMagpie):
		return r.MagpieEvent(e).Statement, nil
	case e.Is(promotion.Claim):
		fields, _ := r.SAIL(e)
		return fields.Claim, nil
	case e.From(promotion.FromStratum):
		narrative, _ := r.StratumEvent(e).Words()
		return *cmp.Or(narrative, new("")), nil
	}
	prose, _ := r.Prose(e)
	return prose.Text, prose.Vector
}

// Describe returns the item that a recallable record is an assertion or a version of.
func Describe(r *index.Reader, e index.Entry) recall.Item {
	m := readerOf(r)
	return m.item(m.s.firstOf(e))
}

// item describes what starts with first, with the denial that the log gives it.
func (m reader) item(first index.Entry) recall.Item {
	current := m.s.current(first)
	item := recall.Item{
		ID: first.Name(), Author: cmp.Or(senderOf(current), current.Seat), At: current.At, First: first.ID, Entry: current.ID, Position: current.Position, Version: current.Record.Base + 1,
		Imported: first.Import != nil, Denial: m.denial(first), Attestations: m.attestations(current), Reinforcement: m.reinforcement(first), Fresh: current.At,
	}
	item.Text, item.Vector = Text(m.r, current)
	item.Withheld = m.withheld(item.ID)
	if current.ID != first.ID { // evidence bears on one version
		item.Withheld = m.withheld(current.ID.String())
	}
	recalls, _ := m.s.Fields(m.s.recalls(first.ID))
	if item.Recalls = recalls.Int(); item.Recalls > 0 {
		item.Fresh = later(item.Fresh, recalls.Time())
	}
	switch first.Record.Class {
	case promotion.Claim:
		m.describeClaim(&item, first)
	case promotion.Decision:
		m.describeDecision(&item, first)
	default:
		m.describeMemory(&item, first, current)
		m.describeOrigin(&item, first)
	}
	item.Ties = m.ties(first)
	for _, list := range []*[]string{&item.ContradictedBy, &item.SupersededBy, &item.Supersedes, &item.Sources} {
		*list = slices.Compact(append([]string{}, slices.Sorted(slices.Values(*list))...))
	}
	return item
}

func (m reader) describeMemory(item *recall.Item, first, current index.Entry) {
	item.Kind, item.Class, item.ExpiresAt = recall.Memory, first.Record.Memory.Class, current.Record.Memory.Expires
	item.Evidence = m.evidence(current.ID.String(), m.plainly(current)) // so that an update leaves it behind
	item.ContradictedBy, item.Conflict = m.opponents(first, m.openConflicts(first))
	item.DisputedBy = standing.Disputers(m.r, m.r.OpenContradictions(first, first.Seat, index.End))
	item.SupersededBy = m.successors(first)
	for _, id := range first.Record.Memory.Sources {
		source, _ := m.s.ByID(id)
		item.Sources = append(item.Sources, source.Name())
	}
	if first.Record.Memory.Merge && !m.s.unapproved(first) {
		item.Supersedes = item.Sources
	}
	for _, link := range m.links(m.s.OutOf(item.ID), standing.Supersedes) {
		if earlier, found := m.s.named(link.Link.Target); found && slices.Contains(m.successors(earlier), item.ID) {
			item.Supersedes = append(slices.Clip(item.Supersedes), earlier.Name())
		}
	}
}

func (m reader) describeDecision(item *recall.Item, first index.Entry) {
	d := decisions.Of(m.r, first)
	item.KeyRevoked, item.Mandate = d.UnderRevokedKey(), d.Mandate
	if d.Shadow != nil {
		item.Alternatives = d.Shadow.Alternatives
	}
	item.Kind, item.Author, item.Status, item.UnderReview = recall.Kind(first.Record.Event.Type), d.Author, string(d.Status), d.UnderReview
	item.DisputedBy, item.Lapsed = d.DisputedBy, d.Lapsed
	item.Evidence = m.evidence(item.ID, func(link, source index.Entry) (checked, invalidated bool) {
		checked, invalidated = m.plainly(first)(link, source)
		return checked && len(d.DisputedBy) == 0, invalidated // or a search for what is checked would find it
	})
	if item.Evidence == recall.None && len(d.Evidence) > 0 {
		item.Evidence = recall.Cited
	}
	item.ContradictedBy, item.Conflict = m.opponents(first, m.openConflicts(first))
	if len(d.DisputedBy) > 0 {
		item.Conflict = max(item.Conflict, 1)
	}
	for _, link := range m.links(m.s.OutOf(item.ID), standing.Supersedes) {
		if m.s.Has(m.s.Named(promotion.Decision, link.Link.Target)) {
			item.Supersedes = append(item.Supersedes, link.Link.Target)
		}
	}
	switch d.Status {
	case decision.Rejected:
		item.Denial = cmp.Or(item.Denial, recall.Rejected)
	case decision.Superseded:
		item.Denial = cmp.Or(item.Denial, recall.Superseded)
		for _, link := range m.links(m.s.Into(item.ID), standing.Supersedes) {
			item.SupersededBy = append(item.SupersededBy, link.Link.Source)
		}
	case decision.Disputed, decision.Contradicted:
		item.Conflict = max(item.Conflict, 1)
	}
}

func (m reader) describeClaim(item *recall.Item, first index.Entry) {
	outcome, edges := standing.Resolve(m.r, standing.Default, item.ID), map[string]standing.EdgeOutcome{}
	item.Kind, item.Status = recall.Claim, string(*cmp.Or(outcome.Standing, new(standing.Status)))
	if first.Record.Kind != "" {
		item.Class = first.Record.Kind.Word()
	}
	item.DisputedBy = outcome.DisputedBy
	for _, edge := range outcome.Edges {
		edges[edge.ID] = edge
		if slices.Contains(outcome.Contradictions, edge.ID) {
			item.ContradictedBy, item.Conflict = append(item.ContradictedBy, edge.Source), item.Conflict+1
		} else if edge.Relation == standing.Supersedes && edge.Counts {
			item.SupersededBy = append(item.SupersededBy, edge.Source)
		}
	}
	for _, link := range m.links(m.s.OutOf(item.ID), standing.Supersedes) {
		if slices.ContainsFunc(standing.Resolve(m.r, standing.Default, link.Link.Target).Edges, func(e standing.EdgeOutcome) bool { return e.ID == link.EdgeID() && e.Counts }) {
			item.Supersedes = append(item.Supersedes, link.Link.Target)
		}
	}
	counts := func(act standing.ActOutcome) bool { return act.Counts }
	item.Evidence = m.evidence(item.ID, func(link, _ index.Entry) (checked, invalidated bool) {
		return slices.ContainsFunc(edges[link.EdgeID()].Checks, counts), slices.ContainsFunc(edges[link.EdgeID()].Invalidations, counts)
	})
	item.Denial = cmp.Or(item.Denial, map[standing.Currentness]recall.Denial{standing.Withdrawn: recall.Forgotten, standing.Superseded: recall.Superseded}[outcome.Currentness])
	for assertion := range m.s.Entries(m.s.Named(promotion.Claim, item.ID)) {
		if m.r.Stands(assertion) && !m.sealedUnderRevokedKey(assertion) {
			return
		}
	}
	item.Denial = cmp.Or(item.Denial, recall.KeyRevoked)
}

func (m reader) sealedUnderRevokedKey(assertion index.Entry) bool {
	sender := m.r.Seats.Seat(senderOf(assertion))
	if len(sender.Revoked) == 0 {
		return false
	}
	proof, _ := m.r.Content(assertion.Record.Promotion.Proof)
	parsed, err := envelope.Parse(proof[min(len(proof), len(envelope.Secret{})):])
	return err != nil || sender.CheckUnrevoked(parsed.Header().FromKey) != nil
}

// Supersedes reports whether a supersedes link to a memory takes effect.
func Supersedes(r *index.Reader, link, first index.Entry) bool {
	_, found := space{r.Space}.named(link.Link.Source)
	entitled := link.Seat == first.Seat || r.Approver(link.Seat)
	return found && entitled && r.Stands(link) && !r.AwaitsRelease(link, index.End)
}
