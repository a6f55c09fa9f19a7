package index

import (
	"slices"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/promotion/recall"
	"github.com/saipost/saipost/promotion/standing"
)

// Matter starts one that an entry raised.
func (r *Reader) Matter(sort recall.MatterSort, raised Entry) recall.Matter {
	return recall.Matter{
		Sort: sort, Space: r.Name, Other: raised.Seat, Entry: raised.ID, At: raised.At, Position: raised.Position,
	}
}

// Present returns those of some names that can act in the space, sorted and each once. It is never nil.
func (r *Reader) Present(names []string) []string {
	present := []string{}
	for _, name := range names {
		seat := r.Seats.Seat(name)
		if seat.Name != "" && seat.CheckActive() == nil && r.Seats.Member(name, r.Name) {
			present = append(present, seat.Name)
		}
	}
	slices.Sort(present)
	return slices.Compact(present)
}

// IndependentOf returns those of some names that can be told apart from a seat.
func (r *Reader) IndependentOf(seat string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return standing.SameParty(r, name, seat) })
}

// Approvers names all of the office's.
func (r *Reader) Approvers() []string {
	return r.seatsThat(func(seat roster.Seat) bool { return seat.Role == roster.Approver })
}

// Regulars names the members of the space. Of main's it leaves out those that have a project.
func (r *Reader) Regulars() []string {
	return r.seatsThat(func(seat roster.Seat) bool {
		return seat.DefaultSpace() == r.Name || slices.Contains(seat.Spaces, r.Name)
	})
}

func (r *Reader) seatsThat(fits func(roster.Seat) bool) (names []string) {
	for _, seat := range r.Seats.Seats() {
		if fits(seat) {
			names = append(names, seat.Name)
		}
	}
	return names
}
