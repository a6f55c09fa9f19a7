// Package magpie verifies histories written by Magpie (noctem-o/magpie): signed,
// hash-chained events, one JSON object a line. Start with Chain, whose key always comes from the caller.
package magpie

import (
	"crypto/ed25519"
	"encoding/hex"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// Chain is how far a history has been verified. With only a Key, it is at the start.
type Chain struct {
	Key   envelope.VerifyingKey
	Count uint64
	Tip   envelope.Hash
}

// Next applies every check to one more line, given without its line end.
// It returns the event's hash, or the check that failed. To go on, add one to Count and set Tip to the hash.
func (c Chain) Next(line []byte) (hash envelope.Hash, fault Class) {
	// Under a key of prime order, ed25519.Verify is as strict as the format asks.
	if c.Count == 0 && c.Key.Check() != nil {
		return hash, BadKey
	}
	r, fault := decode(line)
	switch {
	case fault != "":
		return hash, fault
	case r.seq != c.Count:
		return hash, badSequence
	case r.previous != c.Tip:
		return hash, badLink
	case r.hash != r.computeHash():
		return hash, badHash
	case !ed25519.Verify(c.Key[:], r.signed(), r.signature[:]):
		return hash, badSignature
	case !r.members.valid():
		return hash, badPayload
	case !c.keepsGenesisRule(r.members):
		return hash, badGenesis
	}
	return r.hash, ""
}

func (c Chain) keepsGenesisRule(m members) bool {
	isGenesis := Kind(m["kind"]) == Genesis
	if c.Count > 0 {
		return !isGenesis
	}
	return isGenesis && m["canonicalization_profile"] == profile && m["verifying_key"] == hex.EncodeToString(c.Key[:])
}

// Read decodes a line that was verified before. It proves nothing about the line.
func Read(line []byte) (Payload, error) {
	r, fault := decode(line)
	if fault != "" {
		return Payload{}, refusal.HistoryRejected.New("a line of the history %s (%s)", causes[fault], fault)
	}
	return r.members.payload(), nil
}

// Class names the check that a history failed.
type Class string

// The classes, in the order that they are checked.
const (
	BadKey       Class = "ExternalKey"
	badFraming   Class = "Framing"
	badSyntax    Class = "JsonSyntax"
	badSchema    Class = "Schema"
	badSequence  Class = "Sequence"
	badLink      Class = "PreviousLink"
	badHash      Class = "ContentHash"
	badSignature Class = "Signature"
	badPayload   Class = "PayloadValidation"
	badGenesis   Class = "Genesis"
)

var causes = map[Class]string{
	badFraming:   "is blank, is not UTF-8, or has a byte order mark or a stray line end",
	badSyntax:    "is not exactly one JSON value",
	badSchema:    "has a member that is missing, unknown, repeated or of the wrong form",
	badSequence:  "has a seq that is not the number of records before it",
	badLink:      "has a prev_hash that is not the hash of the record before it",
	badHash:      "has a hash that does not match its content",
	badSignature: "is not signed by this key",
	badPayload:   "has a payload with an empty field, a malformed hash or an unknown word",
	badGenesis:   "breaks the rule that the first record, and no other, is a Genesis naming this key and " + profile,
}

// Err says where and why a history failed, in the line that follows so many records.
func (c Class) Err(records uint64) error {
	if c == BadKey {
		return refusal.HistoryRejected.New("the key is not 64 lower-case hex digits of a sound Ed25519 public key (%s)", c).
			WithHint("Give the public key of the history's writer, with no space or line end around it.")
	}
	return refusal.HistoryRejected.New("line %d of the history %s (%s)", records+1, causes[c], c)
}
