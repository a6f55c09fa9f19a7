package roster

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/exactjson"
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

	assign act = "assign" // a seat moves to the project that has this space

	rotate    act = "rotate" // new keys, which replace the seat's signing keys
	revoke    act = "revoke" // keys that may be in other hands
	retire    act = "retire"
	reinstate act = "reinstate"
)

// changes are the acts on a seat that is enrolled.
var changes = []act{enrol, group, admit, expel, assign, rotate, revoke, retire, reinstate}

// text is what a Statement says.
type text struct {
	Number   int64         `json:"n"`
	Previous envelope.Hash `json:"previous,omitzero"`
	At       time.Time     `json:"at"`
	Act      act           `json:"act"`
	Seat     string        `json:"seat,omitempty"`
	Role     Role          `json:"role,omitempty"`
	envelope.PublicKeys
	Keys  []envelope.Hash `json:"keys,omitempty"`
	Group string          `json:"group,omitempty"`
	Space string          `json:"space,omitempty"`
}

// next starts the statement that follows r's last.
func (r Roster) next(act act, seat string, now time.Time) text {
	return text{Number: r.count + 1, Previous: r.head, At: now, Act: act, Seat: seat}
}

// after returns the seat as a statement leaves it. Earlier rosters share its lists, so none is changed in place.
func (s Seat) after(t text) Seat {
	switch t.Act {
	case rotate:
		s.Replaced = ids(s.Verifying)
		fallthrough
	case enrol:
		s.Verifying, s.Sealing = slices.Concat(s.Verifying, t.Verifying), slices.Concat(s.Sealing, t.Sealing)
	case revoke:
		s.Revoked = slices.Concat(s.Revoked, t.Keys)
	case retire:
		s.RetiredAt = t.At
	case reinstate:
		s.RetiredAt = time.Time{}
	case group:
		s.Group = t.Group
	case admit:
		s = s.admittedTo(t.Space)
	case expel:
		s = s.expelledFrom(t.Space)
	case assign:
		s = s.assignedTo(t.Space)
	}
	return s
}

func (t text) signedBy(key envelope.SigningKey) (Statement, error) {
	encoded, err := exactjson.Encode(t)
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

// Reissue signs again, to follow r's last, a statement of key's whose predecessor was lost.
func (r Roster) Reissue(s Statement, key envelope.SigningKey) (Statement, error) {
	var t text
	if json.Unmarshal(s.Text, &t) != nil || !s.SignedBy(key.Public()) {
		return Statement{}, refusal.BadStatement.New("the office key did not sign the statement")
	}
	t.Number, t.Previous = r.count+1, r.head
	return t.signedBy(key)
}

// Describe says in a few words what the statement does.
func (s Statement) Describe() string {
	var t text
	_ = json.Unmarshal(s.Text, &t) // one that cannot be read is described as empty
	return strings.TrimSpace(fmt.Sprintf("statement %d: %s %s", t.Number, t.Act, t.Seat))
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
