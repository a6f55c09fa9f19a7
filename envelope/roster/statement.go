package roster

import (
	"encoding/json"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const statementDomain = "SAIPOST-ROSTER-STATEMENT-1"

// Statement is one change to a roster, signed by the office key. The signature
// covers the exact bytes of Text, so a statement can be copied anywhere.
type Statement struct {
	Text      json.RawMessage `json:"text"`
	Signature []byte          `json:"signature"`
}

type act string

const (
	found act = "found" // the first statement, which names the office key
	enrol act = "enrol" // a new seat, or more keys for one
	group act = "group" // a seat's origin group
	admit act = "admit" // a seat joins a space of the ledger
	expel act = "expel" // and leaves it
)

// text is what a Statement says.
type text struct {
	Number   int64         `json:"n"`
	Previous envelope.Hash `json:"previous,omitzero"`
	At       time.Time     `json:"at"`
	Act      act           `json:"act"`
	Seat     string        `json:"seat,omitempty"`
	Role     Role          `json:"role,omitempty"`
	envelope.PublicKeys
	Group string `json:"group,omitempty"`
	Space string `json:"space,omitempty"`
}

func (t text) signedBy(key envelope.SigningKey) (Statement, error) {
	encoded, err := json.Marshal(t)
	return Statement{Text: encoded, Signature: key.Sign(statementDomain, encoded)}, err
}

// SignedBy reports whether key signed the statement.
func (s Statement) SignedBy(key envelope.VerifyingKey) bool {
	return key.Verifies(statementDomain, s.Text, s.Signature)
}

// Found makes the first statement of a new office.
func Found(key envelope.SigningKey, now time.Time) (Statement, error) {
	return text{Number: 1, At: now, Act: found, PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{key.Public()}}}.signedBy(key)
}

// Verify builds a roster from nothing, and proves that the office key signed each statement.
func Verify(statements []Statement) (Roster, error) {
	r, err := Roster{}.With(statements)
	if err != nil {
		return Roster{}, err
	}
	for i, s := range statements {
		if !s.SignedBy(r.officeKey) {
			return Roster{}, refusal.BadStatement.New("the office key did not sign statement %d", i+1)
		}
	}
	return r, nil
}
