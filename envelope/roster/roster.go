// Package roster is an office's list of seats and their public keys: a fold,
// without I/O, over numbered statements that the office key signed.
//
// Callers of the client need only [Seat], [Role] and [Placing]. To build a roster, start with [Verify].
package roster

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// maxKeys is the most keys of one sort that a seat may have.
const maxKeys = 64

// Role is what a seat's signature counts as.
type Role string

// The roles.
const (
	Agent    Role = "agent"
	Approver Role = "approver"
)

// Seat is one agent or person, as the office knows it.
type Seat struct {
	Name       string    `json:"seat"`
	Role       Role      `json:"role"`
	EnrolledAt time.Time `json:"enrolled_at,omitzero"`
	// PublicKeys are all that the seat ever had, so that what they signed still verifies. See Current.
	envelope.PublicKeys
	Replaced  []envelope.Hash `json:"replaced,omitempty"` // the ids of signing keys that a rotation ended
	Revoked   []envelope.Hash `json:"revoked,omitempty"`  // the ids of keys that may be in other hands
	RetiredAt time.Time       `json:"retired_at,omitzero"`
	Group     string          `json:"group,omitempty"`  // seats of one origin group count as one
	Spaces    []string        `json:"spaces,omitempty"` // those that it was admitted to, sorted
	// Project is the space of the project that the seat belongs to, if any. See DefaultSpace.
	Project string `json:"project,omitempty"`
}

// Roster never changes: With returns a new one. The zero value is an office not yet founded.
type Roster struct {
	count     int64
	head      envelope.Hash
	id        envelope.Hash
	officeKey envelope.VerifyingKey
	seats     map[string]Seat // by lower-case name
}

// Count is the number of statements so far.
func (r Roster) Count() int64 { return r.count }

// OfficeID names the office for good: it is the id of the key that founded it.
func (r Roster) OfficeID() envelope.Hash { return r.id }

// OfficeKey is the operator's key.
func (r Roster) OfficeKey() envelope.VerifyingKey { return r.officeKey }

// Keys implements envelope.Directory, with ended keys too. A signed name must match exactly.
func (r Roster) Keys(seat string) envelope.PublicKeys {
	if found := r.Seat(seat); found.Name != "" {
		return found.PublicKeys
	}
	return r.builtIn(seat).PublicKeys
}

// Seat returns the seat with exactly this name, or the zero Seat.
func (r Roster) Seat(name string) Seat {
	if s := r.seats[strings.ToLower(name)]; s.Name == name {
		return s
	}
	return Seat{}
}

func (r Roster) has(name string) bool { return r.Seat(name).Name != "" }

// Signers returns every key that has signed for a seat, or with an empty name for the operator.
// Seat.CheckSigner says whether one still may.
func (r Roster) Signers(seat string) []envelope.VerifyingKey {
	if seat == "" {
		return []envelope.VerifyingKey{r.officeKey}
	}
	return r.Seat(seat).Verifying
}

// CheckNew refuses a verified header that the office no longer takes: one with an ended key or a retired seat.
func (r Roster) CheckNew(h envelope.Header) error {
	from, to := r.Seat(h.From), r.Seat(h.To)
	return cmp.Or(from.CheckSigner(h.FromKey), to.CheckUnrevoked(h.ToKey), from.CheckActive(), to.CheckActive())
}

// Seats lists every seat, by name.
func (r Roster) Seats() []Seat {
	seats := make([]Seat, 0, len(r.seats))
	for _, name := range slices.Sorted(maps.Keys(r.seats)) {
		seats = append(seats, r.seats[name])
	}
	return seats
}

// Find returns the seat that a typed name means, whatever its letter case. A refusal offers the nearest names.
func (r Roster) Find(name string) (Seat, error) {
	if err := envelope.CheckSeat(name); err != nil {
		return Seat{}, err
	}
	if seat, ok := r.seats[strings.ToLower(name)]; ok {
		return seat, nil
	}
	var names []string
	for _, seat := range r.seats {
		names = append(names, seat.Name)
	}
	return Seat{}, refusal.UnknownSeat.New("this office has no seat named %s", name).Suggesting(name, names)
}

// With applies the statements that follow r's last. It checks their order and
// chain, not their signatures: Verify is for statements that were out of the office's hands.
func (r Roster) With(statements []Statement) (Roster, error) {
	seats := make(map[string]Seat, len(r.seats)+len(statements))
	maps.Copy(seats, r.seats)
	r.seats = seats
	for _, s := range statements {
		var t text
		if json.Unmarshal(s.Text, &t) != nil || t.Number != r.count+1 || t.Previous != r.head {
			return Roster{}, refusal.BadStatement.New("statement %d does not follow the one before", r.count+1)
		}
		switch {
		case t.Act == found && t.Number == 1 && len(t.Verifying) == 1:
			r.officeKey, r.id = t.Verifying[0], t.Verifying[0].ID()
		case t.Act == enrol && t.Number > 1 && envelope.CheckSeat(t.Seat) == nil && seats[strings.ToLower(t.Seat)].Name == "":
			seat := Seat{Name: t.Seat, Role: t.Role, EnrolledAt: t.At, PublicKeys: t.PublicKeys}
			seats[strings.ToLower(t.Seat)] = seat.assignedTo(t.Space)
		case slices.Contains(changes, t.Act) && r.has(t.Seat):
			seats[strings.ToLower(t.Seat)] = r.Seat(t.Seat).after(t)
		default:
			return Roster{}, refusal.BadStatement.New("statement %d makes no sense to this version", t.Number)
		}
		r.count, r.head = t.Number, envelope.HashOf(s.Text)
	}
	return r, nil
}

// Enrol makes the statement that gives the roster this seat with these keys.
// It reports false if the roster has them all already. An empty role means the
// seat's present one, or Agent. Only a new seat takes the project that is asked for.
func (r Roster) Enrol(want Seat, key envelope.SigningKey, now time.Time) (s Statement, needed bool, err error) {
	have, known := r.seats[strings.ToLower(want.Name)]
	role := cmp.Or(want.Role, have.Role, Agent)
	switch err := envelope.CheckSeat(want.Name); {
	case err != nil:
		return s, false, err
	case !known && r.builtIn(strings.ToLower(want.Name)).Name != "":
		return s, false, refusal.SeatNameConflict.New("the office keeps the name %s for itself", want.Name).
			WithHint("Choose another name.")
	case known && have.Name != want.Name:
		return s, false, refusal.SeatNameConflict.New("%s differs from the seat %s only in letter case", want.Name, have.Name)
	case role != Agent && role != Approver:
		return s, false, refusal.BadRole.New("%s is not a role", refusal.Quote(string(role)))
	case have.CheckActive() != nil:
		return s, false, have.CheckActive()
	case known && role != have.Role:
		return s, false, refusal.BadRole.New("%s is enrolled as %s, not %s", have.Name, have.Role, role)
	}
	t := r.next(enrol, want.Name, now)
	t.Role = role
	if !known {
		if t.Space, err = parseProject(want.Project); err != nil {
			return s, false, err
		}
	}
	if t.PublicKeys, err = have.newKeys(want.PublicKeys); err != nil {
		return s, false, err
	}
	if len(t.Verifying)+len(t.Sealing) == 0 {
		if !known {
			err = refusal.BadKeyFile.New("a new seat needs a key")
		}
		return s, false, err
	}
	s, err = t.signedBy(key)
	return s, err == nil, err
}

// newKeys returns those of want that the seat lacks. A revoked key never comes back.
func (s Seat) newKeys(want envelope.PublicKeys) (added envelope.PublicKeys, err error) {
	for _, id := range append(ids(want.Verifying), ids(want.Sealing)...) {
		if err := s.CheckUnrevoked(id); err != nil {
			return added, err
		}
	}
	if added.Verifying, err = newKeys(s.Verifying, want.Verifying); err == nil {
		added.Sealing, err = newKeys(s.Sealing, want.Sealing)
	}
	return added, err
}

func newKeys[K interface {
	comparable
	Check() error
}](have, want []K) (added []K, err error) {
	for _, key := range want {
		if slices.Contains(have, key) || slices.Contains(added, key) {
			continue
		}
		if len(have)+len(added) == maxKeys {
			return nil, refusal.TooManyKeys.New("a seat has at most %d keys of one sort", maxKeys)
		}
		if err := key.Check(); err != nil {
			return nil, err
		}
		added = append(added, key)
	}
	return added, nil
}
