package magpie

import "github.com/saipost/saipost/internal/refusal"

// Acceptance says whether a history verified.
type Acceptance string

// The two answers.
const (
	Accept Acceptance = "ACCEPT"
	Reject Acceptance = "REJECT"
)

// Class names the check that a history failed.
type Class string

// The classes, in the order that they are checked.
const (
	badKey       Class = "ExternalKey"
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

// Result is the outcome of Verify, in the shape that every Magpie verifier prints.
type Result struct {
	Verdict     Acceptance `json:"verdict"`
	Class       *Class     `json:"class"`                     // nil on ACCEPT
	Line        *uint64    `json:"line"`                      // from 1; nil on ACCEPT and for a bad key
	RecordIndex *uint64    `json:"record_index"`              // Line - 1; nil too for a line of no bytes
	EventCount  *uint64    `json:"event_count"`               // nil on REJECT
	Tip         *string    `json:"tip"`                       // hex; nil on REJECT
	Hashes      []string   `json:"ordered_recomputed_hashes"` // hex; empty on REJECT
}

// rejected is the result for a fault in the line that follows so many records.
func rejected(class Class, records uint64, line []byte) Result {
	r := Result{Verdict: Reject, Class: &class, Hashes: []string{}}
	if class != badKey {
		r.Line = new(records + 1)
		if len(line) > 0 {
			r.RecordIndex = &records
		}
	}
	return r
}

// Err is nil if the history was accepted, and otherwise says where and why it was not.
func (r Result) Err() error {
	switch {
	case r.Verdict == Accept:
		return nil
	case r.Class == nil:
		return refusal.HistoryRejected.New("the history was not verified")
	case r.Line == nil:
		return refusal.HistoryRejected.New("the key is not 64 lower-case hex digits of a sound Ed25519 public key (%s)", *r.Class).
			WithHint("Give the public key of the history's writer, with no space or line end around it.")
	}
	return refusal.HistoryRejected.New("line %d of the history %s (%s)", *r.Line, causes[*r.Class], *r.Class)
}
