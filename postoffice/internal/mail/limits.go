package mail

import (
	"cmp"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Limits keep one sender, or two that answer each other, from flooding the office. Zero means none.
type Limits struct {
	SendsPerHour   int64 // of one sender
	RepliesPerHour int64 // between two seats: messages that go the other way than the last one between them
	UrgentPerHour  int64 // from one seat to another, so that a message fits whatever the number of its recipients
	InboxUnread    int64
	InboxBytes     int64 // of all its live mail
	SentBytes      int64 // of one sender's live mail in all inboxes, without parts
	EvidenceBytes  int64 // of the parts of one sender's live evidence and files
}

// check refuses a message that would pass a limit. A part is held to the counts that its message
// would have, so that it is refused whenever that would be.
func (t *Terms) check(m store.Message, before store.Traffic) error {
	sends := before.Sends.With(m.ReceivedAt, store.Window).Count
	err := cmp.Or(t.checkRates(m, sends, before.Pair), t.checkInbox(m, before.Inbox, before.Here))
	if m.IsCover() {
		return cmp.Or(err, t.checkCovers(m, sends, before.Everywhere))
	}
	return cmp.Or(err, t.checkSender(m, before.Everywhere), t.Disk.check(m, sends, before.Everywhere))
}

func over(used, limit int64) bool { return limit > 0 && used > limit }

func (l Limits) checkRates(m store.Message, sends int64, pair store.Pair) error {
	limited := func(format string, who string, limit int64) *refusal.Error {
		next := m.ReceivedAt.Truncate(store.Window).Add(store.Window)
		refused := refusal.RateLimited.New(format+"; more can go from %s", who, limit, when.Stamp(next))
		refused.RetryAfter = int(next.Sub(m.ReceivedAt) / time.Second)
		return refused
	}
	replies := pair.Replies.With(m.ReceivedAt, store.Window).Count
	urgent := pair.UrgentMeter(m)
	switch {
	case over(sends, l.SendsPerHour):
		return limited("%s has sent its %d messages of this hour (sends_per_hour)", m.From, l.SendsPerHour)
	case pair.TurnedBy(m) && over(replies, l.RepliesPerHour):
		return limited("the back-and-forth with %s has had its %d turns of this hour (replies_per_hour)",
			m.To, l.RepliesPerHour)
	case urgent != nil && over(urgent.With(m.ReceivedAt, store.Window).Count, l.UrgentPerHour):
		return limited("%s has had this sender's %d urgent messages of this hour (urgent_per_hour)", m.To, l.UrgentPerHour).
			WithHint("Mail that is not urgent still goes.")
	}
	return nil
}

func (l Limits) checkInbox(m store.Message, inbox store.Totals, own store.Share) error {
	ownBytes := own.Bytes + own.Evidence
	if m.IsCover() {
		ownBytes += own.Covers
	}
	switch {
	case crowdsOut(inbox.Unread+1, own.Unread, l.InboxUnread):
		return refusal.InboxFull.New("%s has its limit of %d unread messages (inbox_unread)", m.To, l.InboxUnread)
	case crowdsOut(inbox.Bytes+int64(m.Size), ownBytes, l.InboxBytes):
		return refusal.InboxFull.New("%s has its limit of %d MiB of mail (inbox_mib)", m.To, l.InboxBytes>>20)
	}
	return nil
}

// reservedShare divides an inbox's limit into what each sender may have there even when others have filled it.
const reservedShare = 100

// crowdsOut reports whether an inbox is past its limit, and this sender has had its reserved share of it.
func crowdsOut(used, sendersOwn, limit int64) bool {
	return over(used, limit) && sendersOwn >= max(1, limit/reservedShare)
}

const quotaHint = "Room comes back as that mail expires, or the operator raises the quota in config.toml."

func (l Limits) checkSender(m store.Message, sent store.Share) error {
	sent.Count(m, +1)
	switch {
	case m.IsPart() && over(sent.Evidence, l.EvidenceBytes):
		return refusal.QuotaExceeded.New("the live mail of %s has its quota of %d MiB of evidence and files (evidence_mib)",
			m.From, l.EvidenceBytes>>20).WithHint("Mail without them still goes. %s", quotaHint)
	case !m.IsPart() && over(sent.Bytes, l.SentBytes):
		return refusal.QuotaExceeded.New("%s has its quota of %d MiB of live mail in inboxes (sent_mib)",
			m.From, l.SentBytes>>20).WithHint(quotaHint)
	}
	return nil
}

// Disk is the free space, and the floor that is kept for ordinary mail. The zero value refuses nothing.
type Disk struct{ Free, Floor int64 }

// Low reports whether size more bytes would leave less than the floor.
func (d Disk) Low(size int64) bool { return d.Floor > 0 && d.Free-size < d.Floor }

// Refuse says that what is refused on account of the floor.
func (d Disk) Refuse(what string) error {
	return refusal.DiskFull.New("%s is refused: the office's disk has %d MiB free, and keeps the last %d MiB "+
		"for ordinary mail (min_free_mib)", what, d.Free>>20, d.Floor>>20)
}

// floodSends is the count of an hour's messages past which a sender's mail is not ordinary on a disk that is low.
const floodSends = 1000

// check refuses evidence and files below the floor, and the mail of a sender that would use the rest up alone.
func (d Disk) check(m store.Message, sends int64, sent store.Share) error {
	switch {
	case !d.Low(int64(m.Size)):
		return nil
	case m.IsPart() && m.Topic == postoffice.AttachmentTopic:
		return d.Refuse("an attached file")
	case m.IsPart():
		return d.Refuse("evidence")
	case sent.Bytes > d.Floor, sends > floodSends:
		return d.Refuse("more bulk mail from " + m.From)
	}
	return nil
}
