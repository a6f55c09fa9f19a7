package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
)

// MaxPaths is how many paths one request may have, once their braces are expanded.
const MaxPaths = 1000

// Path is a file, a folder or a glob of a project.
type Path struct {
	// Project is any text that is the same for all who work on one set of files, and differs for others.
	Project string `json:"project"`
	// Pattern starts at the project's top, and has slashes. A folder's ends in one, and ** is the whole project.
	Pattern string `json:"path"`
}

// Conversation tells apart the agents that share a seat. The zero value is the seat as a whole.
// Two are known to differ only if they have a name of the same sort, and no name in common.
type Conversation struct {
	Session string `json:"session,omitempty"` // the host's name for it
	Server  string `json:"server,omitempty"`  // drawn at random by a process that lasts as long as it does
}

// Reservation is a seat's word that it is working on a path. It is advice, and keeps nobody from writing there.
type Reservation struct {
	Path
	Seat  string    `json:"seat"`
	Until time.Time `json:"until"`
	// Jobs are those that it ends with, once none is left. Only its seat and the operator are shown them.
	Jobs []envelope.Hash `json:"jobs,omitempty"`
	// OtherConversation says that it is of the caller's seat, and yet not the caller's.
	OtherConversation bool `json:"other_conversation,omitempty"`
}

// Holder says whose it is, in a sentence.
func (r Reservation) Holder() string {
	if r.OtherConversation {
		return "another conversation of " + r.Seat
	}
	return r.Seat
}

// Reserving asks for all of some paths, or none.
type Reserving struct {
	Conversation
	Paths []Path `json:"paths"`
	// Jobs says which of the jobs that the seat has taken the paths are for. Empty means all of them,
	// or with NoJob none, as when those are another conversation's.
	Jobs  []string `json:"jobs,omitempty"`
	NoJob bool     `json:"no_job,omitempty"`
}

// PathQuery selects reservations, as one conversation sees them.
type PathQuery struct {
	Conversation
	Paths []Path `json:"paths,omitempty"`
}

// Releasing ends reservations of the caller's, or for the operator anyone's. It has one of Paths, All and Ended.
type Releasing struct {
	Conversation
	Paths []Path `json:"paths,omitempty"` // those that are one of these, or lie within one
	All   bool   `json:"all,omitempty"`   // in every project
	Ended bool   `json:"ended,omitempty"` // the conversation is over: those that were made under one of its names
}

// Released is the answer to a Releasing.
type Released struct {
	Released []Reservation `json:"released"`
	Kept     []Reservation `json:"kept,omitempty"` // those that still overlap one of its Paths
}

// Conflict is a path that was asked about, and a reservation of somebody else's that overlaps it.
type Conflict struct {
	Asked Path        `json:"asked"`
	Held  Reservation `json:"held"`
}
