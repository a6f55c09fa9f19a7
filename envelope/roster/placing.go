package roster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// MainSpace is the space of the ledger that every seat belongs to.
const MainSpace = "main"

// ParseSpace returns the one spelling of a space's name. Empty means MainSpace.
func ParseSpace(typed string) (string, error) { return parseLabel(cmp.Or(typed, MainSpace), "space") }

func parseLabel(typed, what string) (string, error) {
	if envelope.CheckSeat(typed) != nil {
		return "", refusal.BadName.New("%s is not a name for a %s", refusal.Quote(typed), what)
	}
	return strings.ToLower(typed), nil
}

// Member reports whether a seat may read and write a space. The operator, whose name is empty, may use any.
func (r Roster) Member(seat, space string) bool {
	return seat == "" || r.has(seat) && space == MainSpace || slices.Contains(r.Seat(seat).Spaces, space)
}

// DefaultSpace is where the seat reads and writes unless it names a space. That of the zero Seat, the operator, is MainSpace.
func (s Seat) DefaultSpace() string { return cmp.Or(s.Project, MainSpace) }

// parseProject spells MainSpace, which is no project's own, as empty.
func parseProject(typed string) (string, error) {
	space, err := ParseSpace(typed)
	if space == MainSpace {
		return "", err
	}
	return space, err
}

func (s Seat) admittedTo(space string) Seat {
	spaces := append(slices.Clone(s.Spaces), space)
	slices.Sort(spaces)
	s.Spaces = slices.Compact(spaces)
	return s
}

// expelledFrom leaves the seat's project as it is, so that its writes are refused and do not go to MainSpace instead.
func (s Seat) expelledFrom(space string) Seat {
	s.Spaces = slices.DeleteFunc(slices.Clone(s.Spaces), func(have string) bool { return have == space })
	return s
}

// assignedTo takes the seat out of the space of its former project.
func (s Seat) assignedTo(project string) Seat {
	s = s.expelledFrom(s.Project)
	s.Project = project
	if project == "" {
		return s
	}
	return s.admittedTo(project)
}

// Placing is one change to where a seat stands. Exactly one member is set.
type Placing struct {
	Group   *string `json:"group,omitempty"`   // empty takes the seat out of its group
	Admit   string  `json:"admit,omitempty"`   // to this space
	Expel   string  `json:"expel,omitempty"`   // from this space
	Project string  `json:"project,omitempty"` // the seat moves to this space; MainSpace leaves it in no project
	Retired *bool   `json:"retired,omitempty"` // false reinstates the seat
}

// Place makes the statement for a change. It reports false if the roster says so already.
func (r Roster) Place(name string, change Placing, key envelope.SigningKey, now time.Time) (Statement, bool, error) {
	seat, err := r.Find(name)
	if err != nil {
		return Statement{}, false, err
	}
	t := r.next("", seat.Name, now)
	if err := change.fill(&t); err != nil {
		return Statement{}, false, err
	}
	if seat.standsAs(seat.after(t)) {
		return Statement{}, false, nil
	}
	s, err := t.signedBy(key)
	return s, err == nil, err
}

// fill gives a statement its act, and what that acts on.
func (p Placing) fill(t *text) (err error) {
	switch p {
	case Placing{}:
	case Placing{Retired: p.Retired}:
		t.Act = reinstate
		if *p.Retired {
			t.Act = retire
		}
	case Placing{Group: p.Group}:
		t.Act = group
		if *p.Group != "" {
			t.Group, err = parseLabel(*p.Group, "group")
		}
	case Placing{Admit: p.Admit}:
		t.Act = admit
		t.Space, err = parseChosenSpace(p.Admit)
	case Placing{Expel: p.Expel}:
		t.Act = expel
		t.Space, err = parseChosenSpace(p.Expel)
	case Placing{Project: p.Project}:
		t.Act = assign
		t.Space, err = parseProject(p.Project)
	}
	if t.Act == "" {
		return refusal.BadRequest.New("give one of group, admit, expel, project and retired")
	}
	return err
}

func parseChosenSpace(typed string) (string, error) {
	space, err := ParseSpace(typed)
	if space == MainSpace {
		return "", refusal.BadName.New("every seat belongs to the space %s", MainSpace).
			WithHint("For a space with chosen members, give another name.")
	}
	return space, err
}

// standsAs reports whether two states of a seat agree in all that a Placing can change.
func (s Seat) standsAs(other Seat) bool {
	return s.Group == other.Group &&
		s.Project == other.Project &&
		s.RetiredAt.IsZero() == other.RetiredAt.IsZero() &&
		slices.Equal(s.Spaces, other.Spaces)
}
