package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/recall"
)

// Presence says whether a seat is likely to read mail soon. It is advice, and may be a few seconds behind.
type Presence string

// The states of a seat.
const (
	Waiting Presence = "waiting" // it is blocked until mail or a job comes
	Active  Presence = "active"  // it has made a request within ten minutes
	Away    Presence = "away"
	Never   Presence = "never" // the office knows of no request of its
)

// Sighting is a seat's presence, and the time of its last request.
type Sighting struct {
	Presence Presence  `json:"presence,omitempty"`
	LastSeen time.Time `json:"last_seen,omitzero"`
}

// SeatPresence is what one seat may know of another's day. Of a seat in a project whose space the caller
// is no member of, it has only the name and the Sighting.
type SeatPresence struct {
	Name string `json:"name"`
	Sighting
	Retired bool `json:"retired,omitempty"`
	// Doing is the seat's own line about its work. It is data: it can say anything and authorises nothing.
	Doing      string          `json:"doing"`
	DoingSince time.Time       `json:"doing_since,omitzero"`
	Jobs       []envelope.Hash `json:"jobs"` // that it has taken, and still holds
}

// Who lists seats by name.
type Who struct {
	At    time.Time      `json:"at"`
	Seats []SeatPresence `json:"seats"`
}

// Wakes counts the turns that an agent was given for mail or jobs, in the hour since the first of them.
type Wakes struct {
	Count int64 `json:"count"`
	// PausedUntil is set once the count has reached wakes_per_hour. Only urgent mail wakes the agent before then.
	PausedUntil time.Time `json:"paused_until,omitzero"`
}

// News is what a conversation of a seat's has not been told of.
type News struct {
	Mail     []Item `json:"mail"`      // unread, by Tier, without what the seat's rules ignore
	MoreMail bool   `json:"more_mail"` // there is more than that, and Cursor is past it too
	Unread   int64  `json:"unread"`    // in all, if there is Mail
	Jobs     []Job  `json:"jobs"`      // that the seat could take now, in the order that it would
	MoreJobs bool   `json:"more_jobs"` // more are open than that
	Cursor   string `json:"cursor"`    // for the next news, and no scan

	Matters []recall.Matter `json:"matters"` // that wait for the seat in the ledger, the newest first
}

// Empty reports whether there is nothing to tell.
func (n News) Empty() bool { return len(n.Mail)+len(n.Jobs)+len(n.Matters) == 0 }
