package store

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// SendKey is an idempotency key and a digest of what was sent under it. The
// sender keys both, so that nobody else can test a guess at either.
type SendKey struct {
	Key     envelope.Hash `json:"key"`
	Content envelope.Hash `json:"content"`
}

// Check refuses a key that was used for other content.
func (k SendKey) Check(first envelope.Hash) error {
	if k.Content != first {
		return refusal.IdempotencyConflict.New("this key was used for a message with other content")
	}
	return nil
}

// Sent is a message that was sent under a key, with the digest of its content.
type Sent struct {
	Message
	Content envelope.Hash
}

// Traffic is the counts that the limits on one more message are about. They follow from the rows alone,
// by the functions of this file, so that replaying a journal gives the same ones.
type Traffic struct {
	Inbox Totals // its recipient's
	Sends Meter  // its sender's
	Pair  Pair
	// Here and Everywhere are what its sender has in that inbox, and in all.
	Here, Everywhere Share
}

// Window is the span of the clock in which sends and replies are counted. As with the days of an
// open budget, what is dated one window before the last that was counted is counted in that last one.
const Window = time.Hour

// Meter counts what happens in one window of the clock, and starts again in the next.
type Meter struct {
	Start time.Time
	Count int64
}

// At returns the meter that now counts in. A time in the window just before the meter's counts in
// the meter's, or two requests that pass each other at the turn would each start it again.
// A meter that is further ahead does start again, so that a clock which was put right locks nobody out.
func (m Meter) At(now time.Time, window time.Duration) Meter {
	if start := now.Truncate(window); !m.Start.Equal(start) && !m.Start.Equal(start.Add(window)) {
		return Meter{Start: start}
	}
	return m
}

// With returns the meter with one more.
func (m Meter) With(now time.Time, window time.Duration) Meter {
	m = m.At(now, window)
	m.Count++
	return m
}

// Pair is the back-and-forth of two seats.
type Pair struct {
	Writer  string // which of them wrote last, if either has
	Replies Meter
	Urgent  [2]Meter // each way; see UrgentMeter
}

// TurnedBy reports whether m goes the other way than the last message of the pair.
func (p Pair) TurnedBy(m Message) bool { return p.Writer != "" && p.Writer != m.From }

// Charge counts a new message in its sender's meter and its pair.
func Charge(m Message, sends *Meter, pair *Pair) {
	if m.IsPart() || m.Imported {
		return
	}
	*sends = sends.With(m.ReceivedAt, Window)
	if pair.TurnedBy(m) {
		pair.Replies = pair.Replies.With(m.ReceivedAt, Window)
	}
	if urgent := pair.UrgentMeter(m); urgent != nil {
		*urgent = urgent.With(m.ReceivedAt, Window)
	}
	pair.Writer = m.From
}

// Share is the live mail of one sender, in one inbox or in all.
type Share struct {
	Unread   int64
	Bytes    int64 // without parts
	Evidence int64 // what the parts of its evidence and files cost
	Covers   int64 // what its covers cost
}

// minPartCost keeps a flood of tiny parts, which no rate counts, from growing the journal faster than mail can.
const minPartCost = 4096

// Count adds m to the share, or with -1 takes it out.
func (s *Share) Count(m Message, sign int64) {
	switch state := m.State(); {
	case state == postoffice.Expired:
	case m.IsCover():
		s.Covers += sign * max(int64(m.Size), minPartCost)
	case m.IsPart():
		s.Evidence += sign * max(int64(m.Size), minPartCost)
	case state == postoffice.Unread:
		s.Unread += sign
		s.Bytes += sign * int64(m.Size)
	default:
		s.Bytes += sign * int64(m.Size)
	}
}

// Totals is the size of an inbox.
type Totals struct {
	Counts
	Bytes int64 // of live mail, parts too
}

// Count adds m to the totals, or with -1 takes it out.
func (t *Totals) Count(m Message, sign int64) {
	if m.State() != postoffice.Expired {
		t.Bytes += sign * int64(m.Size)
	}
	switch state := m.State(); {
	case m.IsPart():
	case state == postoffice.Unread:
		t.Unread += sign
	case state == postoffice.Read:
		t.Read += sign
	default:
		t.Expired += sign
	}
}
