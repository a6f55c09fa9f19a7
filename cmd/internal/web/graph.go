package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/standing"
)

// graph is a claim with what bears on it. It is drawn twice: beside those, and for a narrow screen above them.
type graph struct {
	Nodes          []node
	Omitted        int
	Height, ClaimY int
	NarrowHeight   int
}

// node is something that is linked to the claim, and that link.
type node struct {
	ID, Label, Detail string
	Relation          standing.Relation
	Counts            bool
	Outward           bool // the link starts at the claim
	NotCounted        bool // an outward link does not do what it says
	Y                 int
	Path              string
	NarrowY           int
	NarrowPath        string
}

// The graph's measures, in the units of its viewBox.
const (
	graphNodes, nodePitch, nodeHeight = 12, 64, 50
	narrowPitch, narrowLeft           = 78, 50
	nodeRight, edgeBend, claimLeft    = 250, 400, 492
)

// graphOf draws the edges as a policy judged them. What stands against the claim comes first, so that it is never what is left out.
func graphOf(s ledger.Subject, outcome standing.Outcome) (g graph) {
	for _, edge := range outcome.Edges {
		n := node{ID: edge.Source, Label: "record " + ledger.ShortName(edge.Source), Relation: edge.Relation, Counts: edge.Counts}
		if i := slices.IndexFunc(s.Evidence, func(c ledger.Citation) bool { return c.ID == edge.Source && c.Relation == edge.Relation }); i >= 0 {
			n.Label, n.Detail = string(s.Evidence[i].Kind), ledger.ShortName(edge.Source)+" · "+stateOf(s.Evidence[i])
		}
		g.Nodes = append(g.Nodes, n)
	}
	for _, act := range outcome.Ratifications {
		g.Nodes = append(g.Nodes, node{ID: act.ID, Label: "Ratified by " + act.Seat, Detail: "declared, not checked", Relation: standing.Ratifies, Counts: act.Counts})
	}
	for _, item := range s.Links {
		if item.Link.Source == s.Claim.ID && !item.Withdrawn {
			g.Nodes = append(g.Nodes, node{
				ID: item.Link.Target, Label: "record " + ledger.ShortName(item.Link.Target), Detail: "linked from this claim",
				Relation: item.Link.Relation, Outward: true, NotCounted: item.NotCounted,
				Counts: item.Link.Relation.Weighs() && !item.NotCounted,
			})
		}
	}
	rank := func(n node) int {
		counts := n.Counts && !n.Outward
		return slices.Index([]bool{counts && n.Relation == standing.Contradicts, counts, !n.Outward, true}, true)
	}
	slices.SortStableFunc(g.Nodes, func(a, b node) int { return cmp.Compare(rank(a), rank(b)) })
	g.Omitted, g.Nodes = max(0, len(g.Nodes)-graphNodes), g.Nodes[:min(len(g.Nodes), graphNodes)]
	g.Height = max(1, len(g.Nodes)) * nodePitch
	g.ClaimY, g.NarrowHeight = (g.Height-nodeHeight)/2, nodeHeight+len(g.Nodes)*narrowPitch+2
	for i := range g.Nodes {
		n := &g.Nodes[i]
		n.Y = i*nodePitch + (nodePitch-nodeHeight)/2
		arrives := float64(g.ClaimY) + nodeHeight*float64(i+1)/float64(len(g.Nodes)+1)
		n.Path = curve(claimLeft, arrives, edgeBend, float64(n.Y+nodeHeight/2)) + "H" + strconv.Itoa(nodeRight)
		n.NarrowY = (i + 1) * narrowPitch
		n.NarrowPath = fmt.Sprintf("M%d %dV%dq0 8 8 8H%d", 42-36*(i+1)/(len(g.Nodes)+1), nodeHeight+1, n.NarrowY+nodeHeight/2-8, narrowLeft)
	}
	return g
}

func stateOf(c ledger.Citation) string {
	var checkers []string
	for _, check := range c.Checks {
		if check.Counts {
			checkers = append(checkers, check.Seat)
		}
	}
	switch {
	case c.Erased:
		return "erased"
	case len(c.Withheld) > 0 && len(checkers) == 0:
		return "only a redacted copy"
	case len(checkers) > 1:
		return "checked " + strconv.Itoa(len(checkers)) + " times"
	case len(checkers) == 1:
		return "checked by " + checkers[0]
	}
	return string(c.State)
}
