package store

import (
	"context"
	"time"
)

// Notes is Note and LastNoted for many activities at once, each with a text. A note is outside the journal
// and unsynced, so it may be lost.
type Notes interface {
	// PutNotes replaces the notes of some activities, which differ. It may fail with some of them written.
	PutNotes(ctx context.Context, notes ...Noted) error
	// Notes leaves out those that were never noted, or cannot be read.
	Notes(ctx context.Context, activities ...Activity) map[Activity]Noted
}

// Noted is the note of one activity.
type Noted struct {
	What Activity
	At   time.Time
	Text string
}

// MaxNoteText is in bytes.
const MaxNoteText = 1024

// Seen is any request of a seat's.
func Seen(seat string) Activity { return Activity("seen-" + seat) }

// WaitingUntil is how long other daemons are to take a seat as waiting at one of them.
func WaitingUntil(seat string) Activity { return Activity("wait-" + seat) }

// Doing is a seat's setting of its line, which is the text.
func Doing(seat string) Activity { return Activity("doing-" + seat) }

// Woken is the first wake of a seat's hour. The text is the count of them since, in decimal,
// and after a space each, a tag of the sender for each wake past the limit.
func Woken(seat string) Activity { return Activity("woken-" + seat) }
