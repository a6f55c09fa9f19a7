package store

import (
	"cmp"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
)

// Terms are what a delivery is held to as it commits. The zero value has none.
type Terms struct {
	Limits
	Disk Disk
	Key  *SendKey
	// Closed, if set, refuses any mail but a repeat.
	Closed error
	// Roster, if set, is the count of statements that the mail was verified by.
	Roster int64
}

// CheckRoster returns ErrStale if the store has statements that the mail was not judged by.
func (t Terms) CheckRoster(statements int64) error {
	if t.Roster != 0 && t.Roster != statements {
		return ErrStale
	}
	return nil
}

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

// Limits keep one sender, or two that answer each other, from flooding the office. Zero means none.
type Limits struct {
	SendsPerHour   int64 // of one sender
	RepliesPerHour int64 // between two seats: messages that go the other way than the last one between them
	InboxUnread    int64
	InboxBytes     int64 // of all its live mail
	SentBytes      int64 // of one sender's live mail in all inboxes, without parts
	EvidenceBytes  int64 // of one sender's live parts
}

// Window is the span of the clock in which sends and replies are counted. As with the days of an
// open budget, what is dated one window before the last that was counted is counted in that last one.
const Window = time.Hour

// Usage is what the limits are about, as it would be with one more message. What that does not add to is zero.
// A part is given the counts that its message would have, so that it is refused whenever that would be, but adds only to Bytes.
type Usage struct {
	Sends, Replies, Unread, Bytes int64
	Shares
}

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
}

// UsageWith returns the usage with m, from its inbox, its sender's meter and shares, and its pair.
func UsageWith(m Message, inbox Totals, sends Meter, shares Shares, pair Pair) Usage {
	used := Usage{Sends: sends.With(m.ReceivedAt, Window).Count, Unread: inbox.Unread + 1, Bytes: inbox.Bytes + int64(m.Size)}
	used.Shares = shares
	if pair.Writer != "" && pair.Writer != m.From {
		used.Replies = pair.Replies.With(m.ReceivedAt, Window).Count
	}
	return used
}

// Charge counts a new message against the rates that UsageWith reports.
func Charge(m Message, sends *Meter, pair *Pair) {
	if m.IsPart() || m.Imported {
		return
	}
	if *sends = sends.With(m.ReceivedAt, Window); pair.Writer != "" && pair.Writer != m.From {
		pair.Replies = pair.Replies.With(m.ReceivedAt, Window)
	}
	pair.Writer = m.From
}

// Check refuses a message that would pass a limit.
func (t Terms) Check(m Message, used Usage) error {
	return cmp.Or(t.check(m, used), t.checkSender(m, used.Everywhere), t.Disk.check(m, used))
}

func (l Limits) check(m Message, used Usage) error {
	limited := func(format string, who string, limit int64) error {
		next := m.ReceivedAt.Truncate(Window).Add(Window)
		refused := refusal.RateLimited.New(format+"; more can go from %s", who, limit, when.Stamp(next))
		refused.RetryAfter = int(next.Sub(m.ReceivedAt) / time.Second)
		return refused
	}
	switch {
	case over(used.Sends, l.SendsPerHour):
		return limited("%s has sent its %d messages of this hour (sends_per_hour)", m.From, l.SendsPerHour)
	case over(used.Replies, l.RepliesPerHour):
		return limited("the back-and-forth with %s has had its %d turns of this hour (replies_per_hour)", m.To, l.RepliesPerHour)
	case crowdsOut(used.Unread, used.Here.Unread, l.InboxUnread):
		return refusal.InboxFull.New("%s has its limit of %d unread messages (inbox_unread)", m.To, l.InboxUnread)
	case crowdsOut(used.Bytes, used.Here.Bytes+used.Here.Evidence, l.InboxBytes):
		return refusal.InboxFull.New("%s has its limit of %d MiB of mail (inbox_mib)", m.To, l.InboxBytes>>20)
	}
	return nil
}
