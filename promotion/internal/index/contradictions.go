package index

import (
	"math"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/standing"
)

// End is a position past every entry.
const End = math.MaxInt64

// OpenContradictions returns the links that stand against a decision or a memory, by the entries before a position.
func (r *Reader) OpenContradictions(target Entry, author string, before int64) []standing.Edge {
	then := past{r, before}
	var edges []standing.Edge
	for e := range r.Entries(r.Into(target.Name())) {
		if e.Link.Relation == standing.Contradicts {
			edges = append(edges, r.edgeOf(e))
		}
	}
	return standing.OpenContradictions(then, then.edges(edges), author)
}

// EndedBefore reports whether an entry was withdrawn or rejected before a position.
func (s Space) EndedBefore(id envelope.Hash, before int64) bool {
	return s.hasBefore(s.Verdicts(promotion.Withdraw, id), before) || s.hasBefore(s.Verdicts(promotion.Reject, id), before)
}

// sourceState says whether a decision or a memory held before a position. It is empty for any other name.
func (r *Reader) sourceState(name string, before int64) standing.Currentness {
	first, found := r.First(r.Named(promotion.Decision, name))
	if !found {
		first, found = r.First(r.Named(promotion.Memory, name))
	}
	if !found {
		return ""
	}
	if r.EndedBefore(first.ID, before) {
		return standing.Withdrawn
	}
	for merge := range r.Entries(r.MergedInto(name)) {
		if r.hasBefore(r.Verdicts(promotion.Ratify, merge.ID), before) && !r.EndedBefore(merge.ID, before) {
			return standing.Superseded
		}
	}
	for link := range r.Entries(r.Into(name)) {
		if link.Link.Relation != standing.Supersedes || link.Position >= before || r.AwaitsRelease(link, before) {
			continue
		}
		// The gate judges who supersedes a decision, and that is final.
		entitled := link.Seat == first.Seat || r.Approver(link.Seat)
		if first.Is(promotion.Decision) || entitled && !r.Revoked(link) && !r.EndedBefore(link.ID, before) {
			return standing.Superseded
		}
	}
	return standing.Current
}

// past is a history without what was signed from a position on. Its roster is today's.
type past struct {
	*Reader
	before int64
}

func (p past) Claim(id string) (standing.Claim, bool) {
	c, found := p.Reader.Claim(id)
	c.Assertions = slices.DeleteFunc(c.Assertions, func(a standing.Assertion) bool { return a.Position >= p.before })
	for i, a := range c.Assertions {
		c.Assertions[i].Withdrawn = p.EndedBefore(a.Entry, p.before)
	}
	return c, found
}

func (p past) EdgesInto(id string) []standing.Edge { return p.edges(p.Reader.EdgesInto(id)) }

func (p past) Invalidations(evidence standing.Evidence) []standing.Edge {
	return p.edges(p.Reader.Invalidations(evidence))
}

func (p past) edges(all []standing.Edge) (then []standing.Edge) {
	for _, edge := range all {
		if edge.Position >= p.before {
			continue
		}
		edge.Withdrawn = p.EndedBefore(edge.Entry, p.before)
		edge.Ratifications = p.acts(edge.Ratifications)
		if edge.SourceState != "" {
			edge.SourceState = p.sourceState(edge.Source, p.before)
		}
		then = append(then, edge)
	}
	return then
}

func (p past) acts(all []standing.Act) (then []standing.Act) {
	for _, act := range all {
		if act.Position < p.before {
			act.Withdrawn = p.EndedBefore(act.Entry, p.before)
			then = append(then, act)
		}
	}
	return then
}
