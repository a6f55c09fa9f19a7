package sailang

import (
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
)

// Fields is what a record says, without its id. A zero field is absent, except
// that no Evidence is written as EV:0 in the kinds that must have an EV line.
type Fields struct {
	Kind         Kind            `json:"kind,omitempty"`
	Source       string          `json:"source,omitempty"`
	Subject      string          `json:"subject,omitempty"`
	Claim        string          `json:"claim,omitempty"`
	Type         string          `json:"type,omitempty"`
	Falsify      string          `json:"falsify,omitempty"`
	Evidence     []envelope.Hash `json:"evidence,omitempty"`
	Rung         string          `json:"rung,omitempty"`
	Directness   string          `json:"directness,omitempty"`
	Independence string          `json:"independence,omitempty"`
	Integrity    string          `json:"integrity,omitempty"`
	Freshness    string          `json:"freshness,omitempty"`
	InterestRefs []envelope.Hash `json:"interest_refs,omitempty"`
	Conflicts    *envelope.Hash  `json:"conflicts,omitempty"`
	Refutes      *envelope.Hash  `json:"refutes,omitempty"`
	Supports     *envelope.Hash  `json:"supports,omitempty"`
	Created      time.Time       `json:"created,omitzero"` // written in UTC, to the second
}

// Build makes the record that says exactly f. It repairs nothing and fills in
// nothing: see WithDefaults.
func Build(f Fields) (Record, error) {
	d := draft{values: values{
		keyKind: string(f.Kind), keySource: f.Source, keySubject: f.Subject, keyClaim: f.Claim, keyType: f.Type,
		keyFalsify: f.Falsify, keyEvidence: writeList(f.Evidence), keyRung: f.Rung, keyDirectness: f.Directness,
		keyIndependence: f.Independence, keyIntegrity: f.Integrity, keyFreshness: f.Freshness,
		keyInterest: writeList(f.InterestRefs), keyConflicts: writeHash(f.Conflicts), keyRefutes: writeHash(f.Refutes),
		keySupports: writeHash(f.Supports),
	}}
	if f.Kind.assessed() && len(f.Evidence) == 0 {
		d.values[keyEvidence] = noEvidence
	}
	if f.dated() {
		d.values[keyCreated] = f.Created.UTC().Format(timeLayout)
	}
	for field := range keyCount {
		if d.values[field] == "" {
			continue
		}
		if err := d.checkText(field); err != nil {
			return Record{}, err
		}
	}
	return d.finish()
}

// Fields returns a copy of what the record says. Build makes the same record from it.
func (r Record) Fields() Fields {
	v := &r.values
	return Fields{
		Kind: Kind(v[keyKind]), Source: v[keySource], Subject: v[keySubject], Claim: v[keyClaim], Type: v[keyType],
		Falsify: v[keyFalsify], Evidence: readList(v[keyEvidence]), Rung: v[keyRung], Directness: v[keyDirectness],
		Independence: v[keyIndependence], Integrity: v[keyIntegrity], Freshness: v[keyFreshness],
		InterestRefs: readList(v[keyInterest]), Conflicts: readHash(v[keyConflicts]), Refutes: readHash(v[keyRefutes]),
		Supports: readHash(v[keySupports]), Created: readTime(v[keyCreated]),
	}
}

// The first second of the year 1 is a legal CREATED, and is also Go's zero
// time. When a record states it, this zone tells it from an absent one.
var statedUTC = time.FixedZone("UTC", 0)

func (f Fields) dated() bool { return !f.Created.IsZero() || f.Created.Location() == statedUTC }

func readTime(text string) time.Time {
	t, err := time.Parse(timeLayout, text)
	if err == nil && t.IsZero() {
		return t.In(statedUTC)
	}
	return t
}

func writeHash(hash *envelope.Hash) string {
	if hash == nil {
		return ""
	}
	return hash.String()
}

func readHash(text string) *envelope.Hash {
	if hash, ok := envelope.ParseHash(text); ok {
		return &hash
	}
	return nil
}

func writeList(hashes []envelope.Hash) string {
	items := make([]string, len(hashes))
	for i, hash := range hashes {
		items[i] = hash.String()
	}
	return strings.Join(items, ",")
}

func readList(text string) (hashes []envelope.Hash) {
	for item := range strings.SplitSeq(text, ",") {
		if hash, ok := envelope.ParseHash(item); ok {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
