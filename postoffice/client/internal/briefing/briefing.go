// Package briefing fits what a seat needs to know into a budget of tokens. It does no I/O.
//
// Start with [Compose]. sections.go says what may be shown and in what order, and tokens.go what it costs.
package briefing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/promotion/recall"
)

// Input is all that a briefing is made from.
type Input struct {
	op.Material
	Opened   []Account      // of the Material's
	Hits     *recall.Result // of the task, if there is one
	Budget   int
	ForTools bool
}

// Account is a predecessor's.
type Account struct {
	legacy.Entry
	Doubted bool // who wrote it is not proven
}

// A text first gets at most a share of the budget, so that one long one cannot crowd out a section.
const (
	textShare    = 16
	shortestText = 12 // tokens, below which a text would say nothing
)

// page is a briefing as it fills.
type page struct {
	Input
	sections []*section
	marker   string
	shown    map[envelope.Hash]bool // the keys of the lines, in whichever section
	spent    int                    // by all but the foot
}

// Compose gives each section lines in turn, always the one that has had least for its weight. So none starves
// another, and what one does not need goes to the rest. Any room that is then left lengthens the texts that were cut.
func Compose(in Input) postoffice.Briefing {
	p := &page{Input: in, sections: sectionsOf(in), marker: inert.NewMarker(), shown: map[envelope.Hash]bool{}}
	p.spent = Tokens(p.head()) + Tokens(p.fence(""))
	for open := slices.Clone(p.sections); len(open) > 0; {
		s := slices.MinFunc(open, func(a, b *section) int { return a.spent*b.weight - b.spent*a.weight })
		if !p.addLine(s) {
			open = slices.DeleteFunc(open, func(other *section) bool { return other == s })
		}
	}
	if p.Hits != nil {
		for _, s := range p.sections {
			s.bindingFirst()
		}
	}
	p.lengthen()
	return p.briefing()
}

// room is what is left of the budget.
func (p *page) room() int { return p.Budget - p.spent - Tokens(p.foot()) }

// addLine reports whether the section had another line, and that fitted.
func (p *page) addLine(s *section) bool {
	for s.next < len(s.lines) && p.shown[s.lines[s.next].key] {
		s.next++
	}
	if s.next == len(s.lines) {
		return false
	}
	l, heading := &s.lines[s.next], 0
	if s.spent == 0 {
		heading = Tokens(s.heading())
	}
	p.shown[l.key] = true // first, as the foot then has less to say
	most := max(2*shortestText, p.Budget/textShare)
	if l.binds {
		most *= 2
	}
	if !l.fit(p.room()-heading, most) {
		delete(p.shown, l.key)
		return false
	}
	s.spent += heading + l.cost
	p.spent += heading + l.cost
	return true
}

func (p *page) lengthen() {
	for _, s := range p.sections {
		for i := range s.lines {
			l := &s.lines[i]
			if before := l.cost; l.cut {
				l.fit(p.room()+before, p.Budget)
				p.spent += l.cost - before
			}
		}
	}
}

func (p *page) head() string {
	head := "Briefing on the space " + p.Space
	if p.Seat != "" {
		head += " for " + p.Seat
	}
	if p.Hits != nil {
		head += ", narrowed to your query"
	}
	if p.Unread > 0 {
		head += fmt.Sprintf(". Unread mail: %d", p.Unread)
	}
	return head + ".\n"
}

func (p *page) fence(body string) string { return inert.Fence(p.marker, "written by seats", body) }

// leftOut counts what a section knows of, and the page does not have.
func (p *page) leftOut(s *section) (all, binding int) {
	all = s.unlisted
	for _, l := range s.lines {
		if !p.shown[l.key] {
			all++
		}
		if !p.shown[l.key] && l.binds {
			binding++
		}
	}
	return all, binding
}

// foot says what was left out and how to get it. The ways give way where the budget is small.
func (p *page) foot() string {
	const roomForWays = 500
	var parts []string
	for _, s := range p.sections {
		count, binding := p.leftOut(s)
		if count == 0 {
			continue
		}
		part := fmt.Sprint(count, " ", s.name.Noun(count))
		if s.estimated {
			part = "about " + part
		}
		if binding > 0 {
			part += fmt.Sprintf(", %d BINDING", binding)
		}
		if p.Budget >= roomForWays {
			part += " (" + s.way.said(p.ForTools) + ")"
		}
		parts = append(parts, part)
	}
	var foot string
	if parts != nil {
		foot = "Left out: " + strings.Join(parts, "; ") + ". For more, raise the budget or change the query.\n"
	}
	if p.Budget >= roomForWays {
		foot += p.notes()
	}
	return foot
}

// notes is what the sections cannot say.
func (p *page) notes() (text string) {
	if p.Ended > 0 && p.Hits == nil {
		text += fmt.Sprintf("Replaced, retracted or held since your last briefing, and not shown: %d.\n", p.Ended)
	}
	if p.Earlier && p.Hits == nil {
		older := way{fmt.Sprint("saipost ledger log --from ", p.Since), "recall with no query"}
		text += "Older changes are not listed (" + older.said(p.ForTools) + ").\n"
	}
	if p.Hits != nil && p.Hits.WordsOnly != nil {
		text += "The query was searched by words alone; recall says why.\n"
	}
	if p.Hits != nil && len(p.Hits.Items) == 0 {
		text += "Nothing matched the query.\n"
	}
	return text
}

// next is where the changes that the page lacks begin, or 0 if the seat's mark is to stay.
func (p *page) next() int64 {
	if p.Seat == "" || p.Hits != nil {
		return 0
	}
	for i, change := range p.Changes {
		l, listed := p.changeLine(change)
		switch {
		case !listed || p.shown[l.key]:
		case i == 0:
			return 0
		default:
			return change.Position
		}
	}
	if p.Since == 0 || p.Since > p.Size || len(p.Changes) > 0 || p.Ended > 0 || p.Earlier {
		return p.Size
	}
	return 0
}

func (p *page) briefing() postoffice.Briefing {
	b := postoffice.Briefing{
		Seat: p.Seat, Space: p.Space, Budget: p.Budget, Unread: p.Unread, Next: p.next(),
		Sections: []postoffice.BriefingSection{},
	}
	var body strings.Builder
	for _, s := range p.sections {
		section := postoffice.BriefingSection{Name: s.name, Lines: []postoffice.BriefingLine{}, Estimated: s.estimated}
		section.LeftOut, _ = p.leftOut(s)
		if s.spent > 0 {
			body.WriteString(s.heading())
		}
		for _, l := range s.lines {
			if l.cost > 0 {
				body.WriteString(l.String())
				section.Lines = append(section.Lines, postoffice.BriefingLine{ID: l.id, About: l.about, Text: l.start, Cut: l.cut})
			}
		}
		if len(section.Lines)+section.LeftOut > 0 {
			b.Sections = append(b.Sections, section)
		}
	}
	switch {
	case body.Len() > 0:
		b.Text, b.Marker = p.head()+p.fence(body.String())+p.foot(), p.marker
	case len(b.Sections) > 0:
		b.Text = p.head() + p.foot()
	default:
		b.Text = p.head() + "Nothing is on record or waits here.\n" + p.foot()
	}
	b.Tokens = Tokens(b.Text)
	return b
}

// Count says how much of each sort there is. It leaves out the jobs that are open to the seat, which are news.
func Count(m op.Material) (counts []postoffice.BriefingCount) {
	m.Jobs.More = false
	m.Jobs.Items = slices.DeleteFunc(slices.Clone(m.Jobs.Items), func(job postoffice.Job) bool {
		return job.State == postoffice.Open && job.From != m.Seat
	})
	for _, s := range sectionsOf(Input{Material: m}) {
		if count := len(s.lines) + s.unlisted; count > 0 {
			counts = append(counts, postoffice.BriefingCount{Name: s.name, Count: count, Estimated: s.estimated})
		}
	}
	return counts
}
