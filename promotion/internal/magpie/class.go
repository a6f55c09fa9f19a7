package magpie

import "github.com/saipost/saipost/internal/refusal"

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
