package briefing

import (
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/recall"
)

// section is what may be shown of one sort, the most needed first.
type section struct {
	name   postoffice.BriefingPart
	title  string
	weight int // its share of the budget, while all want more
	way    way

	lines     []line
	unlisted  int // what there is beyond lines
	estimated bool

	next  int // the line to try
	spent int
}

func (s *section) heading() string { return "# " + s.title + "\n" }

// way is how to get the rest of a section.
type way struct{ command, tool string }

func (w way) said(forTools bool) string {
	if forTools {
		return w.tool
	}
	return w.command
}

var (
	byHandoff = way{"saipost decision handoff", "handoff"}
	byRecall  = way{"saipost recall", "recall"}
)

// sectionsOf returns them in the order that they are shown, which is also that of their first turns.
func sectionsOf(in Input) []*section {
	g := gatherer{Input: in, changed: map[envelope.Hash]string{}}
	for _, change := range in.Changes {
		if change.Item != nil && change.New {
			g.changed[change.Item.First] = "NEW"
		} else if change.Item != nil {
			g.changed[change.Item.First] = "CHANGED"
		}
	}
	known := 2
	if in.Hits != nil {
		known = 4
	}
	return []*section{
		g.items(section{name: postoffice.BriefDecisions, title: "Decided", weight: 4, way: byHandoff}, in.Decisions),
		g.items(section{name: postoffice.BriefRuledOut, title: "Ruled out", weight: 2, way: byHandoff}, in.RuledOut),
		g.waiting(),
		g.items(section{
			name: postoffice.BriefDisputes, title: "Disputed", weight: 2, way: way{"saipost recall --contested", "recall"},
		}, in.Disputed),
		g.jobs(), g.questions(), g.accounts(), g.changes(),
		g.items(section{name: postoffice.BriefClaims, title: "Claims", weight: known, way: byRecall}, in.Claims),
		g.items(section{name: postoffice.BriefMemories, title: "Memories", weight: known, way: byRecall}, in.Memories),
	}
}

type gatherer struct {
	Input
	changed map[envelope.Hash]string // the mark of each item that has, by its first entry
}

// partOf is the section of an item, or none.
func partOf(item recall.Item) postoffice.BriefingPart {
	switch {
	case item.Disputed() && !item.Binds():
		return postoffice.BriefDisputes
	case item.Overturned():
		return ""
	}
	return map[recall.Kind]postoffice.BriefingPart{
		recall.Decision: postoffice.BriefDecisions, recall.Foreclosure: postoffice.BriefRuledOut,
		recall.Claim: postoffice.BriefClaims, recall.Memory: postoffice.BriefMemories,
	}[item.Kind]
}

// narrowed returns the hits that belong in a section, and then all else of it that binds, rules something out,
// or is proposed in place of a hit. What binds takes turns with the rest, so that neither crowds the other out.
func (g gatherer) narrowed(name postoffice.BriefingPart, all []recall.Item) []recall.Item {
	var binding, others []recall.Item
	add := func(item recall.Item) {
		if item.Binds() {
			binding = append(binding, item)
		} else {
			others = append(others, item)
		}
	}
	for _, hit := range g.Hits.Items {
		if partOf(hit) == name {
			add(hit)
		}
	}
	for _, item := range all {
		isHit := slices.ContainsFunc(g.Hits.Items, func(hit recall.Item) bool { return hit.First == item.First })
		forHit := slices.ContainsFunc(g.Hits.Items, func(hit recall.Item) bool {
			return slices.Contains(item.ProposedFor, hit.ID)
		})
		if !isHit && (forHit || item.Binds() || name == postoffice.BriefRuledOut) {
			add(item)
		}
	}
	return inTurns(binding, others)
}

func inTurns(first, second []recall.Item) (items []recall.Item) {
	for i := range max(len(first), len(second)) {
		if i < len(first) {
			items = append(items, first[i])
		}
		if i < len(second) {
			items = append(items, second[i])
		}
	}
	return items
}

// bindingFirst undoes the turns that the lines of a narrowed section took.
func (s *section) bindingFirst() {
	binding := slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return !l.binds })
	others := slices.DeleteFunc(s.lines, func(l line) bool { return l.binds })
	s.lines = slices.Concat(binding, others)
}

func (g gatherer) items(s section, list recall.Shortlist) *section {
	items := list.Items
	if g.Hits != nil {
		items = g.narrowed(s.name, items)
	}
	for _, item := range items {
		l, listed := itemLine(item, g.At)
		if listed && !g.givesWay(item) {
			l.about = phrases(l.about, g.changed[item.First])
			s.lines = append(s.lines, l)
		}
	}
	s.unlisted, s.estimated = max(0, list.Total-len(items)), list.Estimated
	return &s
}

func (g gatherer) waiting() *section {
	s := &section{name: postoffice.BriefWaiting, title: "Waiting for you", weight: 2, estimated: g.Matters.Partial}
	s.way = way{"saipost status", "raise the budget"}
	if g.Seat == "" {
		s.title = "Waiting for a seat"
	}
	for _, m := range g.Matters.Items {
		if g.Seat != "" || m.Space == g.Space {
			s.lines = append(s.lines, matterLine(m, g.Space))
		}
	}
	return s
}

// orMore counts what a page says that it lacks as one, and as an estimate.
func (s *section) orMore(more bool) *section {
	if more {
		s.unlisted, s.estimated = s.unlisted+1, true
	}
	return s
}

func (g gatherer) jobs() *section {
	s := &section{name: postoffice.BriefJobs, title: "Jobs", weight: 1, way: way{"saipost job list", "job"}}
	for _, job := range g.Jobs.Items {
		s.lines = append(s.lines, jobLine(job, g.Seat, g.At))
	}
	return s.orMore(g.Jobs.More)
}

// questions puts those first that the seat is to answer.
func (g gatherer) questions() *section {
	s := &section{name: postoffice.BriefQuestions, title: "Unanswered questions", weight: 1}
	s.way = way{"saipost scan --owed", "scan with owed"}
	for _, toSeat := range []bool{true, false} {
		for _, item := range g.Questions.Items {
			if (item.To == g.Seat) == toSeat {
				s.lines = append(s.lines, questionLine(item, g.Seat, g.At))
			}
		}
	}
	return s.orMore(g.Questions.More)
}

func (g gatherer) accounts() *section {
	s := &section{name: postoffice.BriefAccounts, title: "Predecessors' accounts", weight: 3, unlisted: g.OtherAccounts}
	s.way = way{"saipost legacy show", "legacy"}
	for _, account := range g.Opened {
		s.lines = append(s.lines, accountLines(account)...)
	}
	for _, item := range g.Offered {
		s.lines = append(s.lines, offerLine(item))
	}
	return s
}

// changes are oldest first, so that the next briefing can go on where this one ends. A narrowed one only counts them.
func (g gatherer) changes() *section {
	s := &section{name: postoffice.BriefChanges, title: "Since your last briefing", weight: 2}
	s.way = way{"in the next briefing", "in the next briefing"}
	for _, change := range g.Changes {
		l, listed := g.changeLine(change)
		if change.Item != nil {
			l.about = phrases(l.about, g.changed[change.Item.First])
		}
		if listed {
			s.lines = append(s.lines, l)
		}
	}
	if g.Hits != nil {
		s.lines, s.unlisted = nil, len(s.lines)
		s.way = way{"brief with no query", "brief with no query"}
	}
	return s
}
