package store

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

// Covered names the message that a cover is for. It has both seats, so that nobody else can give it one.
type Covered struct {
	ID       envelope.Hash
	From, To string
}

// Covered is how a cover names m.
func (m Message) Covered() Covered { return Covered{ID: m.ID, From: m.From, To: m.To} }

// Covers returns, if m is a cover, its message and the id of that message's first copy.
func (m Message) Covers() (message Covered, first envelope.Hash, isCover bool) {
	first, isCover = postoffice.ParseCoverTopic(m.Topic)
	if !isCover {
		return message, first, false
	}
	id, refers := m.Referent()
	return Covered{ID: id, From: m.From, To: m.To}, first, refers
}

// IsCover reports whether m is the part that says who else got a message, and which files it has.
func (m Message) IsCover() bool {
	_, _, isCover := m.Covers()
	return isCover
}

// Accompanies reports whether m joins the thread of what its cover names as its first copy.
// Its sender could have done so with a reference, so a cover lets no outsider in.
func (m Message) Accompanies(first Message) bool {
	return !m.IsPart() && !first.IsPart() && m.From == first.From
}
