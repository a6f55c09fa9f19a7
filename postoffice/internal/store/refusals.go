package store

import (
	"bytes"
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
)

// Unknown refuses an id that no message has.
func Unknown(id envelope.Hash) error {
	return refusal.UnknownEnvelope.New("no message has the id %s", id.Short())
}

// NotHeld refuses an id that the quarantine does not have.
func NotHeld(id envelope.Hash) error {
	return refusal.UnknownEnvelope.New("the quarantine has no entry %s", id.Short())
}

// NotAdopted refuses an id that is none of a seat's legacy entries.
func NotAdopted(seat string, id envelope.Hash) error {
	return refusal.LegacyUnknownEntry.New("%s has adopted no entry %s", seat, id.Short())
}

// Corrupt is damage to what is stored under id, of which these bytes remain.
func Corrupt(id envelope.Hash, remains []byte, refused *refusal.Error) error {
	return &repair.Finding{ID: id.String(), Refusal: refused, Remains: remains}
}

// CheckBody refuses stored bytes that are not a message's.
func CheckBody(id envelope.Hash, stored []byte) error {
	if envelope.HashOf(stored) != id {
		const text = "the stored bytes of %s are not the ones that were delivered"
		return Corrupt(id, stored, refusal.BundleInvalid.New(text, id.Short()))
	}
	return nil
}

// CheckSealed refuses stored bytes that do not have the digest that the entry was adopted with.
func (l Legacy) CheckSealed(stored []byte, digest envelope.Hash) error {
	if envelope.HashOf(stored) != digest {
		const text = "the stored bytes of the legacy entry %s of %s are not the ones that were adopted"
		return Corrupt(l.ID, stored, refusal.LegacyEntryCorrupt.New(text, l.ID.Short(), l.Seat))
	}
	return nil
}

// ReadHeld reads an entry of the quarantine: a line of JSON, and then the bytes that were refused.
func ReadHeld(id envelope.Hash, data []byte) (entry postoffice.QuarantineEntry, raw []byte, err error) {
	line, raw, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(line, &entry) != nil || entry.ID != id || envelope.HashOf(raw) != id {
		const text = "quarantine entry %s cannot be read as it was written"
		return entry, nil, Corrupt(id, data, refusal.QuarantineDamaged.New(text, id.Short()))
	}
	return entry, raw, nil
}

// HeldBlock is what a file really takes, so that tiny entries cannot outgrow the quarantine's cap.
const HeldBlock = 4096

// HeldCost is what an entry of this size counts against the cap.
func HeldCost(size int64) int64 { return (size/HeldBlock + 1) * HeldBlock }

// Evict returns how many of the oldest entries must go to free excess bytes. It is never offered the one just added.
func Evict[Entry any](oldest []Entry, cost func(Entry) int64, excess int64) (count int) {
	for ; count < len(oldest) && excess > 0; count++ {
		excess -= cost(oldest[count])
	}
	return count
}
