package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
)

// Everybody is the list that every project has without being told: all of its seats.
const Everybody = "all"

// List is a named set of seats, which mail and jobs can be addressed to as @NAME.
type List struct {
	Name    string   `json:"name"`
	Space   string   `json:"space"`             // of the project that it belongs to
	Owner   string   `json:"owner,omitempty"`   // the seat that made it; empty for the operator
	Members []string `json:"members"`           // sorted; retired seats too
	Skipped []string `json:"skipped,omitempty"` // those of Members that are retired, or have no key to seal to
}

// ListChange adds seats to a list and removes others. It makes the list if there is none.
type ListChange struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
	Delete bool     `json:"delete,omitempty"` // the whole list, which must have no unfinished job
}

// JobState is where a job is in its life.
type JobState string

// The states. The last three are final.
const (
	Blocked   JobState = "BLOCKED" // a job that it comes after is not done
	Open      JobState = "OPEN"
	Taken     JobState = "TAKEN"
	Done      JobState = "DONE"
	Failed    JobState = "FAILED"
	Cancelled JobState = "CANCELLED"
)

// JobStates lists every state.
func JobStates() []JobState { return []JobState{Blocked, Open, Taken, Done, Failed, Cancelled} }

// Ended reports whether the state is final.
func (s JobState) Ended() bool { return s == Done || s == Failed || s == Cancelled }

// MaxDeaths is how many leases of a job may run out. The last makes it fail.
const MaxDeaths = 3

// Job is all that the office knows of one job. It holds no text.
type Job struct {
	ID      envelope.Hash `json:"job"` // of the envelope that has its text, and starts its thread
	State   JobState      `json:"state"`
	From    string        `json:"from"`
	To      string        `json:"to"` // a seat, or @ and a list
	Topic   string        `json:"topic"`
	Urgent  bool          `json:"urgent,omitempty"`
	AddedAt time.Time     `json:"added_at"`
	Cover   envelope.Hash `json:"cover,omitzero"` // the part that lists its files, if it has any

	After     []envelope.Hash `json:"after,omitempty"`
	BlockedBy []Blocker       `json:"blocked_by,omitempty"` // those of After that are not done

	Worker     string    `json:"worker,omitempty"`     // who took it last
	Lease      int64     `json:"lease,omitempty"`      // the newest lease's number, from 1
	LeaseUntil time.Time `json:"lease_until,omitzero"` // while it is taken
	Deaths     int       `json:"deaths,omitempty"`     // leases that ran out

	EndedAt time.Time     `json:"ended_at,omitzero"`
	Result  envelope.Hash `json:"result,omitzero"` // the mail that told its author how it ended
}

// Blocker is a job that another waits for. If it has ended, the other waits until it is cancelled.
type Blocker struct {
	ID    envelope.Hash `json:"job"`
	State JobState      `json:"state"`
}

// JobQuery selects from the jobs that a seat added, took or may take. The operator sees all of them.
// Unfinished jobs come first, oldest first, and then those that have ended, the latest first.
type JobQuery struct {
	State      JobState // in any letter case; empty means all
	Unfinished bool     // leaves out those that have ended
	Takeable   bool     // only those that the seat could take now, in the order that it would, and no further page
	To         string   // a seat, or @ and a list
	From       string
	Worker     string
	Cursor     string // from an earlier JobPage
	Limit      int    // zero means DefaultLimit
}

// JobPage is the answer to a JobQuery.
type JobPage struct {
	Items  []Job  `json:"items"`
	Cursor string `json:"cursor,omitempty"` // where to go on, if there is More
	More   bool   `json:"more"`
}
