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

// Placing is one change to where a seat stands. Exactly one member is set.
type Placing struct {
	Group   *string `json:"group,omitempty"`   // empty takes the seat out of its group
	Admit   string  `json:"admit,omitempty"`   // to this space
	Expel   string  `json:"expel,omitempty"`   // from this space
	Retired *bool   `json:"retired,omitempty"` // false reinstates the seat
}

// Place makes the statement for a change. It reports false if the roster says so already.
func (r Roster) Place(name string, change Placing, key envelope.SigningKey, now time.Time) (s Statement, needed bool, err error) {
	seat, err := r.Find(name)
	if err != nil {
		return s, false, err
	}
	t := r.next(retire, seat.Name, now)
	switch {
	case change.Retired != nil && change == Placing{Retired: change.Retired}:
		if !*change.Retired {
			t.Act = reinstate
		}
	case change.Group != nil && change == Placing{Group: change.Group}:
		if t.Act = group; *change.Group != "" {
			t.Group, err = parseLabel(*change.Group, "group")
		}
	case change.Group == nil && change.Retired == nil && (change.Admit == "") != (change.Expel == ""):
		if t.Act = admit; change.Expel != "" {
			t.Act = expel
		}
		if t.Space, err = ParseSpace(change.Admit + change.Expel); t.Space == MainSpace {
			err = refusal.BadName.New("every seat belongs to the space %s", MainSpace).WithHint("For a space with chosen members, give another name.")
		}
	default:
		err = refusal.BadRequest.New("give one of group, admit, expel and retired")
	}
	if after := seat.after(t); err != nil || after.Group == seat.Group && after.RetiredAt.IsZero() == seat.RetiredAt.IsZero() && slices.Equal(after.Spaces, seat.Spaces) {
		return s, false, err
	}
	s, err = t.signedBy(key)
	return s, err == nil, err
}
