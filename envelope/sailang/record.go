// Package sailang reads and writes the SAIL1 record: one claim, with its source
// and evidence, named by the hash of its own text. spec/record.md has the format.
//
// Parse reads a record and Build makes one. Neither repeats a value in a
// refusal, since the input may be private mail or hold a secret.
package sailang

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// MaxRecord is the largest record, in bytes: what one envelope can carry.
const MaxRecord = envelope.MaxPayload

const (
	marker     = "SAIL1"
	noEvidence = "0"
)

// key is a field of the record.
type key int

// The keys, in the order that they must appear.
const (
	keyID key = iota
	keyKind
	keySource
	keySubject
	keyClaim
	keyType
	keyFalsify
	keyEvidence
	keyRung
	keyDirectness
	keyIndependence
	keyIntegrity
	keyFreshness
	keyInterest
	keyConflicts
	keyRefutes
	keySupports
	keyCreated
	keyCount
)

var keyNames = [keyCount]string{
	"ID", "KIND", "SRC", "SUBJ", "CLAIM", "TYPE", "FALSIFY", "EV", "STATUS", "DIRECTNESS", "INDEPENDENCE",
	"INTEGRITY", "FRESHNESS", "INTEREST_REF", "CON", "REFUTES", "SUPPORTS", "CREATED",
}

// values holds each field as it is written. No value may be empty, so empty means absent.
type values [keyCount]string

func (v *values) encode() []byte {
	text := []byte(marker + "\n")
	for k, value := range v {
		if value != "" {
			text = append(append(text, keyNames[k]...), ':')
			text = append(append(text, value...), '\n')
		}
	}
	return text
}

// Record is a record that met every rule. Only Parse and Build make one, and it never changes.
type Record struct {
	id     envelope.Hash
	values values
}

// identify gives checked values their id, in place of any that they state.
func identify(v values) (Record, error) {
	v[keyID] = ""
	id := envelope.HashOf(v.encode())
	v[keyID] = id.String()
	return Record{id, v}, checkSize(v.encode())
}

func checkSize(text []byte) error {
	if len(text) > MaxRecord {
		return refusal.RecordOversize.New("the record is over %d bytes", MaxRecord)
	}
	return nil
}

// ID is the hash of the canonical bytes without their ID line.
func (r Record) ID() envelope.Hash { return r.id }

// Bytes returns the canonical text, which the caller may keep and change.
func (r Record) Bytes() []byte { return r.values.encode() }

// EvidenceState tells a record that cites evidence from one that admits to
// having none, and from a goal or value, which cannot have any.
func (r Record) EvidenceState() string {
	switch r.values[keyEvidence] {
	case "":
		return "EVIDENCE_NOT_APPLICABLE"
	case noEvidence:
		return "EVIDENCE_EXPLICITLY_ABSENT"
	}
	return "EVIDENCE_ATTACHED"
}
