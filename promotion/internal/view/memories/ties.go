package memories

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/decisions"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// maxSources is the most sources, direct or not, that are looked at for one item.
const maxSources = 512

// fate is what has become of an item, in the same terms for every sort.
type fate struct {
	retracted  bool
	successors []string
	open       []index.Entry // the contradicts links that stand against it
	disputedBy []string
	owners     []string // the seats that may replace it, besides the approvers

	end string // of its chain of successors, once that has been followed
}

func (f *fate) ended() bool { return f.retracted || len(f.successors) > 0 }

// fateOf judges each item once. The gate must not call it, as an auditor has no content to judge a claim by.
func (m reader) fateOf(first index.Entry) *fate {
	f := m.fates[first.Position]
	if f != nil {
		return f
	}
	damage := m.r.Err // a neighbour's damage is told when that is read, and must hide no other item
	var open []string
	switch {
	case first.Is(promotion.Claim):
		f, open = m.fateOfClaim(first)
	case first.Is(promotion.Decision):
		f, open = m.fateOfDecision(first)
	default:
		f, open = m.fateOfMemory(first)
	}
	m.r.Err = damage
	for _, id := range open {
		link, _ := m.s.First(m.s.EdgeList(id))
		f.open = append(f.open, link)
	}
	f.open = index.ByPosition(f.open)
	m.fates[first.Position] = f
	return f
}

func edgeID(edge standing.Edge) string { return edge.ID }

func (m reader) fateOfClaim(first index.Entry) (f *fate, open []string) {
	outcome := standing.Resolve(m.r, standing.Default, first.Name())
	f = &fate{retracted: outcome.Currentness == standing.Withdrawn, disputedBy: outcome.DisputedBy}
	f.owners = []string{first.Seat, cmp.Or(senderOf(first), first.Seat)}
	for _, edge := range outcome.Edges {
		if edge.Relation == standing.Supersedes && edge.Counts {
			f.successors = append(f.successors, edge.Source)
		}
	}
	return f, outcome.Contradictions
}

func (m reader) fateOfDecision(first index.Entry) (f *fate, open []string) {
	d := decisions.Of(m.r, first)
	f = &fate{disputedBy: d.DisputedBy, owners: []string{first.Seat}}
	if d.Status == decision.Superseded {
		for link := range m.s.Entries(m.s.Into(first.Name())) {
			if link.Link.Relation == standing.Supersedes {
				f.successors = append(f.successors, link.Link.Source)
			}
		}
	}
	// An import's supersession names no successor.
	f.retracted = d.Status == decision.Rejected || d.Status == decision.Superseded && f.successors == nil
	for _, edge := range m.r.OpenContradictions(first, d.Author, index.End) {
		if slices.Contains(d.DisputedBy, standing.Disputers(m.r, []standing.Edge{edge})[0]) {
			open = append(open, edge.ID)
		}
	}
	return f, open
}

func (m reader) fateOfMemory(first index.Entry) (f *fate, open []string) {
	edges := m.r.OpenContradictions(first, first.Seat, index.End)
	f = &fate{successors: m.successors(first), disputedBy: standing.Disputers(m.r, edges), owners: []string{first.Seat}}
	f.retracted = m.s.Rejected(first) || m.s.Withdrawn(first)
	return f, index.Map(edges, edgeID)
}

// isOpen reports whether a contradicts link stands between two sides of which neither has ended.
func (m reader) isOpen(link index.Entry) bool {
	target, isItem := m.s.named(link.Link.Target)
	if !isItem {
		return true
	}
	f := m.fateOf(target)
	return !f.ended() && slices.ContainsFunc(f.open, func(open index.Entry) bool { return open.ID == link.ID })
}

// successor returns the end of the chain that replaced an item, by the newest replacement at each step.
// It is empty if the item was not replaced, or if the chain runs in a circle.
func (m reader) successor(first index.Entry) (end string) {
	var passed []*fate
	seen := map[int64]bool{}
	for at := first; ; {
		f := m.fateOf(at)
		if seen[at.Position] {
			return ""
		}
		seen[at.Position] = true
		next, found := m.newestOf(f.successors)
		if !found {
			break
		}
		passed, end = append(passed, f), cmp.Or(f.end, next.Name())
		if f.end != "" {
			break
		}
		at = next
	}
	for _, f := range passed {
		f.end = end
	}
	return end
}

func (m reader) newestOf(names []string) (newest index.Entry, found bool) {
	for _, name := range names {
		e, isItem := m.s.named(name)
		if isItem && e.Position >= newest.Position {
			newest, found = e, true
		}
	}
	return newest, found
}

// proposes reports whether an open contradicts link stands for a replacement that waits. So nothing is proposed
// that its author is not shown as a dispute. Whoever could accept it declines it by disputing the replacement.
func (m reader) proposes(link, target index.Entry) bool {
	source, isItem := m.s.named(link.Link.Source)
	if !isItem || !m.r.Stands(link) || m.denial(source) != "" {
		return false
	}
	asked := *link.Link
	asked.Relation = standing.Supersedes
	_, supersedes := m.s.FirstThat(m.s.Alike(link.Seat, asked), m.r.Stands)
	revises := source.Is(promotion.Decision) && source.Record.Event.Target == target.Name()
	entitled := func(seat string) bool { return m.r.Approver(seat) || slices.Contains(m.fateOf(target).owners, seat) }
	return (supersedes || revises) && !slices.ContainsFunc(m.fateOf(source).disputedBy, entitled)
}

// TiesIn returns what gives the ties of a recallable record. It is for one snapshot, of which it remembers what it judged.
func TiesIn(r *index.Reader) func(index.Entry) standing.Ties {
	m := readerOf(r)
	return func(e index.Entry) standing.Ties {
		if !recallable(e) {
			return standing.Ties{}
		}
		return m.ties(m.s.firstOf(e))
	}
}

func (m reader) ties(first index.Entry) (t standing.Ties) {
	into, out := m.s.All(m.s.Into(first.Name())), m.s.All(m.s.OutOf(first.Name()))
	t.Doubts = m.doubts(first)
	weighs := func(link index.Entry) bool {
		return link.Link.Relation == standing.Contradicts || link.Link.Relation == standing.Supersedes
	}
	if !slices.ContainsFunc(slices.Concat(into, out), weighs) && !m.s.Has(m.s.MergedInto(first.Name())) {
		return t
	}
	f := m.fateOf(first)
	if f.ended() {
		t.Successor = m.successor(first)
		return t
	}
	for _, link := range f.open {
		_, isItem := m.s.named(link.Link.Source)
		dispute := standing.Dispute{Seat: link.Seat, Link: link.ID, With: link.Link.Source, Evidence: !isItem}
		t.Disputes = append(t.Disputes, dispute)
		if m.proposes(link, first) {
			t.Proposals = append(t.Proposals, standing.Proposal{ID: link.Link.Source, Seat: link.Seat})
		}
	}
	for _, link := range out {
		target, isItem := m.s.named(link.Link.Target)
		if link.Link.Relation != standing.Contradicts || !isItem || !m.isOpen(link) {
			continue
		}
		t.Contradicts = appendOnce(t.Contradicts, target.Name())
		if m.proposes(link, target) {
			t.ProposedFor = appendOnce(t.ProposedFor, target.Name())
		}
	}
	return t
}

func appendOnce(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// source is an item that another was derived from.
type source struct {
	first   index.Entry
	updated bool // since it was drawn on
}

// sourcesOf returns what an item was merged, consolidated or derived from, and the items that its own seat cites for it.
func (m reader) sourcesOf(first index.Entry) (sources []source) {
	var names []string
	if first.Is(promotion.Memory) {
		for _, id := range first.Record.Memory.Sources {
			version, _ := m.s.ByID(id)
			start := m.s.firstOf(version)
			sources = append(sources, source{start, m.s.current(start).ID != id})
		}
	}
	for _, link := range m.links(m.s.OutOf(first.Name()), standing.DerivedFrom) {
		names = append(names, link.Link.Target)
	}
	supported := m.s.Into(first.Name())
	if first.Is(promotion.Memory) { // evidence bears on one version
		supported = m.s.Into(m.s.current(first).ID.String())
	}
	for link := range m.s.Entries(supported) {
		if link.Link.Relation == standing.Supports && link.Seat == first.Seat && m.r.Stands(link) {
			cited, _, _ := strings.Cut(link.Link.Source, "/") // the name of evidence starts with its digest
			names = append(names, cited)
		}
	}
	for _, name := range names {
		e, isItem := m.s.named(name)
		if isItem {
			sources = append(sources, source{first: e})
		}
	}
	return sources
}

// doubts walks the sources of an item, the nearest first.
func (m reader) doubts(first index.Entry) (doubts []standing.Doubt) {
	queue := m.sourcesOf(first)
	if queue == nil {
		return nil
	}
	seen := map[int64]bool{first.Position: true}
	for ; len(queue) > 0 && len(seen) <= maxSources; queue = queue[1:] {
		s := queue[0]
		if seen[s.first.Position] {
			continue
		}
		seen[s.first.Position] = true
		state := m.stateOfSource(s, seen)
		if state != "" {
			doubts = append(doubts, standing.Doubt{Source: s.first.Name(), State: state})
		}
		queue = append(queue, m.sourcesOf(s.first)...)
	}
	return doubts
}

// stateOfSource is empty for a sound one. What was made from it, as a merge is, may replace or dispute it.
func (m reader) stateOfSource(s source, derived map[int64]bool) standing.SourceState {
	outside := func(name string) bool {
		e, isItem := m.s.named(name)
		return !isItem || !derived[e.Position]
	}
	f, denial := m.fateOf(s.first), m.denial(s.first)
	fromOutside := slices.ContainsFunc(f.open, func(link index.Entry) bool { return outside(link.Link.Source) })
	switch {
	case denial == recall.Erased:
		return standing.SourceErased
	case f.retracted:
		return standing.SourceRetracted
	case denial == recall.Held:
		return standing.SourceHeld
	case denial == recall.Expired:
		return standing.SourceExpired
	case slices.ContainsFunc(f.successors, outside):
		return standing.SourceReplaced
	case fromOutside, len(f.open) == 0 && len(f.disputedBy) > 0:
		return standing.SourceDisputed
	case s.updated:
		return standing.SourceUpdated
	}
	return ""
}
