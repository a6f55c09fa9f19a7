package team

import (
	"context"
	"slices"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/glob"
	"github.com/saipost/saipost/postoffice"
)

// The limits on a request about reservations.
const (
	maxProjects     = 64
	maxProjectName  = 4200 // bytes: the longest path of a folder, and a little more
	maxConversation = 256  // bytes, of each name
	maxSteps        = 20_000_000
)

// Paths is the paths of a request, and the conversation that it comes from. Only ParsePaths fills one.
type Paths struct {
	in       postoffice.Conversation
	projects []projectPaths
}

type projectPaths struct {
	name     string
	patterns []glob.Pattern
}

// ParsePaths expands braces, and leaves out repeats.
func ParsePaths(in postoffice.Conversation, typed []postoffice.Path) (Paths, error) {
	if max(len(in.Session), len(in.Server)) > maxConversation {
		return Paths{}, refusal.RequestTooBig.New("a conversation's name is at most %d bytes", maxConversation)
	}
	p, count := Paths{in: in}, 0
	for _, path := range typed {
		if path.Project == "" || len(path.Project) > maxProjectName {
			return Paths{}, refusal.BadRequest.New("a path names its project, in 1 to %d bytes", maxProjectName)
		}
		texts, err := glob.Expand(path.Pattern)
		if err != nil {
			return Paths{}, err
		}
		count += len(texts)
		for _, text := range texts {
			pattern, err := glob.Parse(text)
			if err != nil {
				return Paths{}, err
			}
			p.add(path.Project, pattern)
		}
		if count > postoffice.MaxPaths || len(p.projects) > maxProjects {
			const text = "a request has at most %d paths, of %d projects"
			return Paths{}, refusal.RequestTooBig.New(text, postoffice.MaxPaths, maxProjects).
				WithHint("Name their folders, or give a glob in quotes.")
		}
	}
	return p, nil
}

func (p *Paths) add(project string, pattern glob.Pattern) {
	i := slices.IndexFunc(p.projects, func(known projectPaths) bool { return known.name == project })
	if i < 0 {
		i = len(p.projects)
		p.projects = append(p.projects, projectPaths{name: project})
	}
	isRepeat := func(known glob.Pattern) bool { return known.String() == pattern.String() }
	if !slices.ContainsFunc(p.projects[i].patterns, isRepeat) {
		p.projects[i].patterns = append(p.projects[i].patterns, pattern)
	}
}

// rowBytes is about what a reservation's row takes besides its texts.
const rowBytes = 400

// Bytes is about how much reserving them writes.
func (p Paths) Bytes() (size int) {
	for _, project := range p.projects {
		for _, pattern := range project.patterns {
			size += rowBytes + len(project.name) + len(pattern.String())
		}
	}
	return size
}

// comparison bounds the time that one request spends on patterns.
type comparison struct{ glob.Budget }

func newComparison() *comparison { return &comparison{maxSteps} }

// check must pass before any answer is used.
func (m *comparison) check() error {
	if m.Spent() {
		return refusal.RequestTooBig.New("these paths take too long to compare with the project's reservations").
			WithHint("Give fewer at once, or name their folders.")
	}
	return nil
}

func (m *comparison) overlapsAny(patterns []glob.Pattern, held reservation) bool {
	return slices.ContainsFunc(patterns, func(p glob.Pattern) bool { return m.Overlap(p, held.pattern) })
}

// conflicts returns, for each path that others hold some of, the reservation of theirs that lasts longest.
func (m *comparison) conflicts(
	c Call, in postoffice.Conversation, project projectPaths, live []reservation,
) (found []postoffice.Conflict) {
	others := slices.DeleteFunc(slices.Clone(live), func(held reservation) bool { return !held.isAnothers(c, in) })
	slices.SortStableFunc(others, func(a, b reservation) int { return b.Until.Compare(a.Until) })
	for _, pattern := range project.patterns {
		for i := range others {
			if m.Overlap(pattern, others[i].pattern) {
				asked := postoffice.Path{Project: project.name, Pattern: pattern.String()}
				found = append(found, postoffice.Conflict{Asked: asked, Held: others[i].shown(c, in)})
				break
			}
		}
	}
	return found
}

// Conflicts returns what would keep the caller from reserving the paths: one conflict for each that has any.
func (r Rules) Conflicts(ctx context.Context, c Call, p Paths) (found []postoffice.Conflict, err error) {
	err = r.view(ctx, func(rows *reader) error {
		found = []postoffice.Conflict{}
		m := newComparison()
		for _, project := range p.projects {
			live, _ := rows.inProject(c, project.name)
			found = append(found, m.conflicts(c, p.in, project, live)...)
		}
		return m.check()
	})
	return found, err
}

// Reservations returns those that overlap one of the paths, whoever holds them.
// With no path it returns the seat's own in every project, or for the operator all that there are.
func (r Rules) Reservations(ctx context.Context, c Call, p Paths) (shown []postoffice.Reservation, err error) {
	err = r.view(ctx, func(rows *reader) error {
		var found []reservation
		if len(p.projects) == 0 {
			found, _ = rows.own(c)
		}
		m := newComparison()
		for _, project := range p.projects {
			live, _ := rows.inProject(c, project.name)
			for _, held := range live {
				if m.overlapsAny(project.patterns, held) {
					found = append(found, held)
				}
			}
		}
		shown = show(c, p.in, found)
		return m.check()
	})
	return shown, err
}
