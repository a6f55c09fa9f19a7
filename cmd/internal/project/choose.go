package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
)

// maxName leaves room in a seat's name for the project's and the one that was asked for.
const maxName = 24

// Joining is a request to run a seat in a project.
type Joining struct {
	Project Project
	Folder  string // whose settings the host reads
	Command string // that runs this setup again, without its seat and space; for hints
	Seat    string
	Space   string // empty, unless the user has chosen one

	// Seats are all that the office has.
	Seats []roster.Seat
	// SetUpIn lists the seats that the hosts' settings in a folder run.
	SetUpIn func(folder string) []string
	// HasEntries reports whether a space of the ledger has been written to.
	HasEntries func(space string) (bool, error)
}

// Choice is where a Joining leaves the seat and the project. The two differ
// only for a seat that was there before and that nobody asked to move.
type Choice struct {
	SeatSpace    string
	ProjectSpace string
}

// Choose keeps projects apart unless the user names a space:
//
//   - A new seat takes its project's space. A project that has none takes that
//     of the seats that it runs already, or else a new one.
//   - A seat that exists stays in its space.
//   - A seat of another project is refused, as the two would share an inbox.
func (r Registry) Choose(j Joining) (Choice, error) {
	seat, exists := FindSeat(j.Seats, j.Seat)
	if err := r.checkFree(j, seat); err != nil {
		return Choice{}, err
	}
	space := r.spaceOf(j)
	switch {
	case j.Space != "" && j.othersStayIn(space):
		return Choice{j.Space, space}, nil
	case j.Space != "":
		return Choice{j.Space, j.Space}, nil
	case exists:
		return Choice{seat.DefaultSpace(), cmp.Or(space, seat.DefaultSpace())}, nil
	case space != "":
		return Choice{space, space}, nil
	}
	space, err := r.newSpace(j)
	return Choice{space, space}, err
}

// FindSeat returns the seat that has a name, in any letter case.
func FindSeat(seats []roster.Seat, name string) (roster.Seat, bool) {
	i := slices.IndexFunc(seats, func(s roster.Seat) bool { return strings.EqualFold(s.Name, name) })
	if i < 0 {
		return roster.Seat{}, false
	}
	return seats[i], true
}

// seatsIn returns the office's seats that are set up in some folders.
func (j Joining) seatsIn(folders ...string) (seats []roster.Seat) {
	for _, folder := range slices.Compact(folders) {
		for _, name := range j.SetUpIn(folder) {
			if seat, exists := FindSeat(j.Seats, name); exists {
				seats = append(seats, seat)
			}
		}
	}
	return seats
}

func (j Joining) seatsHere() []roster.Seat {
	return j.seatsIn(j.Folder, j.Project.Root, folderOf(j.Project.Key))
}

func includes(seats []roster.Seat, seat roster.Seat) bool {
	return slices.ContainsFunc(seats, func(s roster.Seat) bool { return s.Name == seat.Name })
}

// othersStayIn reports whether another seat here keeps the project in a space of its own.
func (j Joining) othersStayIn(space string) bool {
	return space != "" && slices.ContainsFunc(j.seatsHere(), func(s roster.Seat) bool {
		return s.Project == space && !strings.EqualFold(s.Name, j.Seat)
	})
}

// spaceOf is empty for a project that has no space yet.
func (r Registry) spaceOf(j Joining) string {
	if i := r.find(j.Project.Key); i >= 0 {
		return r.Projects[i].Space
	}
	if here := j.seatsHere(); len(here) > 0 {
		return here[0].DefaultSpace()
	}
	return ""
}

// checkFree lets a seat run in two projects only if it did before, or if the user names its space.
func (r Registry) checkFree(j Joining, seat roster.Seat) error {
	runsHere := includes(j.seatsHere(), seat)
	if seat.Name == "" || j.Space == seat.DefaultSpace() || j.Space == "" && runsHere {
		return nil
	}
	foreign := seat.Project != "" && seat.Project != r.spaceOf(j)
	own := r.find(j.Project.Key)
	for i, other := range r.Projects {
		if i == own {
			continue
		}
		runsThere := includes(j.seatsIn(other.Folders...), seat)
		if runsThere || j.Space == "" && foreign && other.Space == seat.Project {
			return j.taken(seat, other)
		}
	}
	return nil
}

func (j Joining) taken(seat roster.Seat, by Binding) error {
	own := nameOf(j.Project) + "-" + seat.Name
	return refusal.SeatNameConflict.New("the seat %s belongs to the project in %s, and would share its inbox and memory with this one", seat.Name, by.Folder()).
		WithHint("Give this project a seat of its own: `%s --as %s`. To share the seat: `%[1]s --as %[3]s --space %s`.",
			j.Command, own, seat.Name, seat.DefaultSpace())
}

// newSpace names a space after the project's folder, with a number if that is in use.
func (r Registry) newSpace(j Joining) (string, error) {
	taken := map[string]bool{roster.MainSpace: true}
	for _, b := range r.Projects {
		taken[b.Space] = true
	}
	for _, seat := range j.Seats {
		taken[seat.Project] = true
		for _, space := range seat.Spaces {
			taken[space] = true
		}
	}
	for n := 1; ; n++ {
		space := nameOf(j.Project)
		if n > 1 {
			space += "-" + strconv.Itoa(n)
		}
		if taken[space] {
			continue
		}
		if used, err := j.HasEntries(space); err != nil || !used {
			return space, err
		}
	}
}

// nameOf is the project's folder, spelt so that it is good as the name of a space or a seat.
func nameOf(p Project) string {
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(folderOf(p.Key)), ".git"))
	name = strings.TrimLeft(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(name, "-"), "-")
	name = strings.TrimRight(name[:min(len(name), maxName)], "-")
	return cmp.Or(name, "project")
}
