package store

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
)

// Share is the live mail of one sender, in one inbox or in all.
type Share struct {
	Unread   int64
	Bytes    int64 // without parts
	Evidence int64 // what its parts cost
}

// minPartCost keeps a flood of tiny parts, which no rate counts, from growing the journal faster than mail can.
const minPartCost = 4096

// Count adds m to the share, or with -1 takes it out.
func (s *Share) Count(m Message, sign int64) {
	switch state := m.State(); {
	case state == postoffice.Expired:
	case m.IsPart():
		s.Evidence += sign * max(int64(m.Size), minPartCost)
	case state == postoffice.Unread:
		s.Unread += sign
		s.Bytes += sign * int64(m.Size)
	default:
		s.Bytes += sign * int64(m.Size)
	}
}

// Shares is what a sender has in the office before a message: in that message's inbox, and in all.
type Shares struct{ Here, Everywhere Share }

// reservedShare divides an inbox's limit into what each sender may have there even when others have filled it.
const reservedShare = 100

// crowdsOut reports whether an inbox is past its limit, and this sender has had its reserved share of it.
func crowdsOut(used, sendersOwn, limit int64) bool {
	return over(used, limit) && sendersOwn >= max(1, limit/reservedShare)
}

func over(used, limit int64) bool { return limit > 0 && used > limit }

func (l Limits) checkSender(m Message, sent Share) error {
	sent.Count(m, +1)
	const hint = "Room comes back as that mail expires, or the operator raises the quota in config.toml."
	switch {
	case m.IsPart() && over(sent.Evidence, l.EvidenceBytes):
		return refusal.QuotaExceeded.New("the live mail of %s has its quota of %d MiB of evidence (evidence_mib)",
			m.From, l.EvidenceBytes>>20).WithHint("Mail without evidence still goes. %s", hint)
	case !m.IsPart() && over(sent.Bytes, l.SentBytes):
		return refusal.QuotaExceeded.New("%s has its quota of %d MiB of live mail in inboxes (sent_mib)",
			m.From, l.SentBytes>>20).WithHint("%s", hint)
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

// check refuses evidence below the floor, and the mail of a sender that would use the rest up alone.
func (d Disk) check(m Message, used Usage) error {
	switch {
	case !d.Low(int64(m.Size)):
		return nil
	case m.IsPart():
		return d.Refuse("evidence")
	case used.Everywhere.Bytes > d.Floor, used.Sends > floodSends:
		return d.Refuse("more bulk mail from " + m.From)
	}
	return nil
}
