package roster

import (
	"strings"

	"github.com/saipost/saipost/envelope"
)

// Two names in mail are no seat's.
const (
	// JobsInbox is the recipient of every job. It has no key: a job is sealed to those who may take it.
	JobsInbox = "saipost.jobs"
	// OfficeSender is the sender of what the office itself has to tell a seat. It signs with the office's key.
	OfficeSender = "saipost.office"
)

// Party is Find, for any name that mail can be from or to.
func (r Roster) Party(name string) (Seat, error) {
	seat, err := r.Find(name)
	if builtIn := r.builtIn(strings.ToLower(name)); err != nil && builtIn.Name != "" {
		return builtIn, nil
	}
	return seat, err
}

// builtIn returns what stands in for the seat of that name, or the zero Seat.
func (r Roster) builtIn(name string) Seat {
	switch name {
	case JobsInbox:
		return Seat{Name: name}
	case OfficeSender:
		return Seat{Name: name, PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{r.officeKey}}}
	}
	return Seat{}
}
