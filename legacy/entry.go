package legacy

import (
	"bytes"
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	entryDomain = "SAIMAIL-LEGACY1-ENTRY"

	// No value needs escaping: each is a time, a hash or a seat's name.
	provenanceStart  = `{"adopted_at":"`
	provenanceLayout = provenanceStart + `%s","legacy_content_id":"%s","legacy_entry_id":"%s","received_at":"%s",` +
		`"recipient":"%s","schema":1,"source_envelope_id":"%s","source_from":"%s","source_from_kid":"%s"}` + "\n"
)

// Entry is an account that its recipient has adopted. It outlives its mail and
// gains no authority. Only Adopt and Load make one; the zero value has no bytes.
type Entry struct {
	id         envelope.Hash
	packet     Packet
	source     Receipt
	adoptedAt  time.Time
	provenance string
}

func newEntry(packet Packet, source Receipt, adoptedAt time.Time) Entry {
	id, h := entryID(source.ID, packet), source.Header
	provenance := fmt.Sprintf(provenanceLayout, stamp(adoptedAt), packet.ID(), id, stamp(source.ReceivedAt), h.To, source.ID, h.From, h.FromKey)
	return Entry{id, packet, source, adoptedAt.UTC().Truncate(time.Second), provenance}
}

func entryID(source envelope.Hash, packet Packet) envelope.Hash {
	return envelope.HashOf([]byte(entryDomain + "\x00" + source.String() + "\x00" + packet.text))
}

// ID names the packet together with its envelope: one packet sent twice makes two entries.
func (e Entry) ID() envelope.Hash { return e.id }

// Packet returns the account.
func (e Entry) Packet() Packet { return e.packet }

// From returns the seat that signed the account's envelope.
func (e Entry) From() string { return e.source.Header.From }

// AdoptedAt returns the adopter's clock, in UTC to the second. It decides nothing.
func (e Entry) AdoptedAt() time.Time { return e.adoptedAt }

// Provenance returns one line of JSON: the bytes of SAIMAIL's provenance.json.
func (e Entry) Provenance() []byte { return []byte(e.provenance) }

// Bytes returns the stored form: the provenance line, then the packet.
func (e Entry) Bytes() []byte { return []byte(e.provenance + e.packet.text) }

// Load checks the stored form of seat's entry id against the receipt of its mail.
// Every refusal matches refusal.LegacyEntryCorrupt under errors.Is, though
// that of a packet that no longer parses shows the parser's code.
func Load(stored []byte, id envelope.Hash, seat string, source Receipt) (Entry, error) {
	line, rest, _ := bytes.Cut(stored, []byte("\n"))
	line, found := bytes.CutPrefix(line, []byte(provenanceStart))
	when, _, _ := bytes.Cut(line, []byte(`"`))
	adoptedAt, ok := parseStamp(string(when))
	if !found || !ok {
		return Entry{}, corrupt(id, "its provenance is unreadable")
	}
	packet, err := Parse(rest)
	if err != nil {
		cause := refusal.From(err)
		damage := corrupt(id, cause.Message)
		damage.Code = cause.Code
		return Entry{}, fmt.Errorf("%w: %w", refusal.LegacyEntryCorrupt, damage)
	}
	// The time of adoption is all that cannot be derived, so derive the rest and compare.
	entry := newEntry(packet, source, adoptedAt)
	switch {
	case envelope.CheckSeat(seat) != nil, envelope.CheckSeat(source.Header.From) != nil, !source.carries(seat), !canStamp(source.ReceivedAt):
		return Entry{}, corrupt(id, "the office has no receipt of its mail as an account for this seat")
	case entry.id != id:
		return Entry{}, corrupt(id, "its packet and its mail do not give its id")
	case !bytes.Equal(entry.Bytes(), stored):
		return Entry{}, corrupt(id, "its provenance disagrees with its packet or with the office's receipt")
	}
	return entry, nil
}

func corrupt(id envelope.Hash, why string) *refusal.Error {
	return refusal.LegacyEntryCorrupt.New("entry %s is damaged: %s", id.Short(), why)
}
