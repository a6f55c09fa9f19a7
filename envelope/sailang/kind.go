package sailang

// Kind says what sort of statement a record makes.
type Kind string

// The kinds of record.
const (
	Fact        Kind = "F"
	Observation Kind = "O"
	Hypothesis  Kind = "H"
	Goal        Kind = "G"
	Value       Kind = "V"
)

const kindHint = "Use F (fact), O (observation), H (hypothesis), G (goal) or V (value)."

var kindWords = map[Kind]string{Fact: "fact", Observation: "observation", Hypothesis: "hypothesis", Goal: "goal", Value: "value"}

// Word returns the kind's name in lower case, or nothing for an unknown kind.
func (k Kind) Word() string { return kindWords[k] }

// assessed reports whether the kind is true or false, and so has evidence and a rung.
func (k Kind) assessed() bool { return k == Fact || k == Observation || k == Hypothesis }

func (k Kind) requires(field key) bool {
	switch field {
	case keyType, keyEvidence, keyRung:
		return k.assessed()
	case keyFalsify:
		return k == Hypothesis
	}
	return false
}

func (k Kind) allows(field key) bool {
	switch field {
	case keyID, keyKind, keySource, keySubject, keyClaim, keyCreated:
		return true
	case keyFalsify:
		return k == Hypothesis
	}
	return k.assessed()
}
