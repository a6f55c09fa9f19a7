package store

import (
	"slices"
	"time"

	"github.com/saipost/saipost/postoffice"
)

// TombstonesPerCommit keeps a sweep from holding deliveries up, and its commit within the space that is set aside.
const TombstonesPerCommit = 512

// TTLs gives the receiver's TTL of each seat whose mail is meant.
type TTLs map[string]time.Duration

// Sweep is one pass over the mail that, by a time, has outlived its receiver's TTL or one of its own Deadlines.
type Sweep struct {
	TTLs TTLs
	At   time.Time
	// Judge returns the tombstone of a message that is due. It may read the message that a part refers to at no cost.
	Judge func(rows Reader, m Message) (tombstone Message, due bool)
	// DryRun only tallies what Judge returns. It locks and writes nothing.
	DryRun bool
}

// Tally counts messages, and keeps the oldest few.
type Tally struct {
	Count, NeverOpened int64
	First              []Message
	numbers            []int64 // of First
}

// Add counts a row of the inbox of Everyone, unless it is a part.
func (t *Tally) Add(r Row) {
	if r.IsPart() {
		return
	}
	t.Count++
	if r.OpenedAt.IsZero() {
		t.NeverOpened++
	}
	place, _ := slices.BinarySearch(t.numbers, r.Ordinal)
	if place == postoffice.DefaultLimit {
		return
	}
	kept := min(len(t.First), postoffice.DefaultLimit-1)
	t.First = slices.Insert(t.First[:kept], place, r.Message)
	t.numbers = slices.Insert(t.numbers[:kept], place, r.Ordinal)
}
