package promotion

import (
	"encoding/json"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
)

const (
	entryDomain = "SAIPOST-LEDGER-ENTRY-1"
	// maxEntry is the size of the largest entry, in bytes.
	maxEntry = 64 << 10
)

// Signed is an entry's exact bytes and a signature. Nothing in it is proven yet.
type Signed struct {
	Text      json.RawMessage `json:"text"`
	Signature []byte          `json:"signature"`
}

// Sign fills in e.Key and signs.
func Sign(e Entry, key envelope.SigningKey) (Signed, error) {
	e.Key = key.Public()
	text, err := exactjson.Encode(e)
	return Signed{Text: text, Signature: key.Sign(entryDomain, text)}, err
}

// ID is the hash of the signed text.
func (s Signed) ID() envelope.Hash { return envelope.HashOf(s.Text) }

// Verified is an entry in its one spelling, signed by the key that it names.
// Whether that key may sign it is for the ledger to say. Only Verify makes one.
type Verified struct {
	signed Signed
	entry  Entry
	id     envelope.Hash
}

// Verify parses and checks the signature in one step.
func (s Signed) Verify() (Verified, error) {
	if len(s.Text) > maxEntry {
		return Verified{}, refusal.BadEntry.New("an entry is over %d bytes", maxEntry)
	}
	e, canonical := exactjson.Decode[Entry](s.Text)
	if !canonical {
		return Verified{}, refusal.BadEntry.New("an entry is not canonical, or has a member that this version does not know")
	}
	if !e.Key.Verifies(entryDomain, s.Text, s.Signature) {
		return Verified{}, refusal.BadEntry.New("entry %s is not signed by the key that it names", s.ID().Short())
	}
	return Verified{s, e, s.ID()}, nil
}

// Entry returns what was signed.
func (v Verified) Entry() Entry { return v.entry }

// ID is that of Signed.
func (v Verified) ID() envelope.Hash { return v.id }

// Signed returns the bytes.
func (v Verified) Signed() Signed { return v.signed }
