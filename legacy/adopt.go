package legacy

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Proof is an account bound to the opened envelope that carried it. It proves
// who sent the account, not that it is true. Only Prove makes one.
type Proof struct {
	packet Packet
	source envelope.Hash
	header envelope.Header
}

// Prove checks that an envelope's payload is an account, and was sent as one.
func Prove(opened envelope.Opened) (Proof, error) {
	if opened.ID() == (envelope.Hash{}) {
		return Proof{}, refusal.LegacyRequiresOpened.New("no envelope was opened")
	}
	packet, err := Parse(opened.Payload())
	if err != nil {
		return Proof{}, err
	}
	h := opened.Header()
	if h.Kind != Kind {
		return Proof{}, refusal.LegacyWrongKind.New("the message's kind is %s, not %s", h.Kind, Kind)
	}
	if h.Topic != Topic {
		return Proof{}, refusal.LegacyWrongTopic.New("the message's topic is %s, not %s", refusal.Quote(h.Topic), Topic)
	}
	return Proof{packet, opened.ID(), h}, nil
}

// Receipt is what the office's index says about the mail that carried an account.
// Of the header, only From, FromKey, To, Kind and Topic are read.
type Receipt struct {
	ID         envelope.Hash
	Header     envelope.Header
	ReceivedAt time.Time
}

// carries reports whether r is the receipt of an account sent to seat.
func (r Receipt) carries(seat string) bool {
	return r.Header.To == seat && r.Header.Kind == Kind && r.Header.Topic == Topic
}

// Adopt makes the entry that seat keeps. Adopting again gives the same ID
// with another time, so a store that keeps the first is safe to retry.
func (p Proof) Adopt(seat string, source Receipt, now time.Time) (Entry, error) {
	switch {
	case p.packet.text == "":
		return Entry{}, refusal.LegacyRequiresProof.New("no account was proven")
	case p.header.To != seat:
		return Entry{}, refusal.LegacyWrongRecipient.New("the account was sent to %s, not to %s", p.header.To, refusal.Quote(seat))
	case source.ID != p.source || !canStamp(source.ReceivedAt):
		return Entry{}, refusal.LegacySourceNotReceived.New("the office has no receipt for message %s", p.source.Short())
	case !source.carries(seat) || source.Header.From != p.header.From || source.Header.FromKey != p.header.FromKey:
		return Entry{}, refusal.LegacySourceConflict.New("the receipt for message %s disagrees with its signed header", p.source.Short())
	case !canStamp(now):
		return Entry{}, refusal.LegacyBadAdoptionTime.New("the clock reads %s, outside the years 1000 to 9999", stamp(now))
	}
	return newEntry(p.packet, source, now), nil
}

func canStamp(t time.Time) bool {
	_, ok := parseStamp(stamp(t))
	return ok
}
