package ledger

import (
	"slices"

	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
	"github.com/saipost/saipost/promotion/internal/view/memories"
	"github.com/saipost/saipost/promotion/standing"
)

// effects says which entries do not do what they say, under the default policy. It judges each claim once.
type effects struct {
	*reader
	claims map[string]judged
}

// judged says, by id, whether each link, check, ratification and invalidation that bears on a claim counts.
type judged map[string]bool

func effectsOf(r *reader) effects { return effects{r, map[string]judged{}} }

// mark sets NotCounted on each item that needs it.
func (f effects) mark(lists ...[]Item) {
	for _, items := range lists {
		for i, item := range items {
			items[i].NotCounted = f.notCounted(f.At(item.Position))
		}
	}
}

func (f effects) notCounted(e index.Entry) bool {
	switch {
	case f.Withdrawn(e): // which its own flag says
		return false
	case e.Link != nil:
		return f.linkNotCounted(e)
	case e.Does(promotion.Check):
		link := f.TargetOf(e.Entry)
		target, found := f.recordOfAView(link.Link.Target)
		if found {
			return !memories.CheckCounts(&f.Reader, e, link, target)
		}
		return f.denies(link.Link.Target, e.ID.String())
	case e.Does(promotion.Ratify):
		target := f.TargetOf(e.Entry)
		return target.Is(promotion.Claim) && f.denies(target.Record.Name, e.ID.String())
	}
	return false
}

func (f effects) linkNotCounted(link index.Entry) bool {
	target, ofAView := f.recordOfAView(link.Link.Target)
	switch relation := link.Link.Relation; {
	case relation == standing.Invalidates:
		return f.invalidatesNothing(link)
	case !relation.Weighs():
		return false
	case !ofAView:
		return f.denies(link.Link.Target, link.EdgeID())
	case relation == standing.Supersedes:
		return target.Is(promotion.Memory) && !memories.Supersedes(&f.Reader, link, target)
	case relation == standing.Contradicts:
		return !f.contradicts(link, target)
	}
	return false
}

func (f effects) contradicts(link, target index.Entry) bool {
	open, known := f.claims[target.Name()]
	if !known {
		open = judged{}
		for _, edge := range f.OpenContradictions(target, target.Seat, index.End) {
			open[edge.ID] = true
		}
		f.claims[target.Name()] = open
	}
	return open[link.EdgeID()]
}

// invalidatesNothing reports whether it was rejected, or its evidence bears only on claims and none of them heeds it.
func (f effects) invalidatesNothing(invalidation index.Entry) bool {
	if f.Rejected(invalidation) {
		return true
	}
	uses := f.All(f.OutOf(invalidation.Link.Target))
	heeds := func(use index.Entry) bool {
		_, ofAView := f.recordOfAView(use.Link.Target)
		return ofAView || !f.denies(use.Link.Target, invalidation.EdgeID())
	}
	return len(uses) > 0 && !slices.ContainsFunc(uses, heeds)
}

// denies reports whether the outcome of a claim lists an id as one that does not count.
func (f effects) denies(claim, id string) bool {
	if f.claims[claim] == nil {
		f.claims[claim] = judge(standing.Resolve(f.reader, standing.Default, claim))
	}
	counts, listed := f.claims[claim][id]
	return listed && !counts
}

func judge(outcome standing.Outcome) judged {
	counts := judged{}
	acts := slices.Clone(outcome.Ratifications)
	for _, edge := range outcome.Edges {
		counts[edge.ID] = edge.Counts
		acts = append(append(acts, edge.Checks...), edge.Invalidations...)
	}
	for _, act := range acts {
		counts[act.ID] = counts[act.ID] || act.Counts
	}
	return counts
}
