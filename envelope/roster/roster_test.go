package roster

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

var officeKey = envelope.NewSigningKey(envelope.Secret{1})

func fresh(name string) Seat {
	return Seat{Name: name, PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{envelope.NewSigningKey(envelope.NewSecret()).Public()}}}
}

func build(t *testing.T, names ...string) (Roster, []Statement) {
	first, err := Found(officeKey, time.Time{})
	testrig.Must(t, err)
	statements := []Statement{first}
	for i := 0; ; i++ {
		r, err := Verify(statements)
		testrig.Must(t, err)
		if i == len(names) {
			return r, statements
		}
		s, _, err := r.Enrol(fresh(names[i]), officeKey, time.Time{})
		testrig.Must(t, err)
		statements = append(statements, s)
	}
}

func TestEnrolment(t *testing.T) {
	r, _ := build(t, "bob", "bob")
	bob, err := r.Find("BOB")
	testrig.Must(t, err)
	testrig.Equal(t, "keys of bob", len(r.Keys("bob").Verifying), 2)
	testrig.Equal(t, "keys of a signed name in another case", len(r.Keys("Bob").Verifying), 0)
	_, needed, err := r.Enrol(bob, officeKey, time.Time{})
	testrig.Must(t, err)
	testrig.Equal(t, "a repeat needs a statement", needed, false)

	crowded := fresh("bob")
	for range maxKeys {
		crowded.Verifying = append(crowded.Verifying, fresh("").Verifying...)
	}
	for _, c := range []struct {
		seat Seat
		want refusal.Code
	}{
		{fresh("Bob"), refusal.SeatNameConflict},
		{fresh("b b"), refusal.BadSeat},
		{Seat{Name: "new"}, refusal.BadKeyFile},
		{Seat{Name: "new", Role: "king"}, refusal.BadRole},
		{Seat{Name: "bob", Role: Approver}, refusal.BadRole},
		{Seat{Name: "new", PublicKeys: envelope.PublicKeys{Verifying: []envelope.VerifyingKey{{1}}}}, refusal.WeakKey},
		{Seat{Name: "new", PublicKeys: envelope.PublicKeys{Sealing: []envelope.SealingKey{{}}}}, refusal.WeakKey},
		{crowded, refusal.TooManyKeys},
	} {
		_, _, err := r.Enrol(c.seat, officeKey, time.Time{})
		testrig.Refused(t, err, c.want)
	}
}

func TestATypoIsAnsweredWithTheNearestNames(t *testing.T) {
	r, _ := build(t, "alice", "builder", "reviewer-1", "reviewer-2", "tester")
	_, err := r.Find("revewer-2")
	testrig.Refused(t, err, refusal.UnknownSeat)
	testrig.Equal(t, "hint", strings.HasPrefix(refusal.From(err).Hint, "Nearest names: reviewer-2, reviewer-1,"), true)
}

func TestVerifyRefusesAnyEditedHistory(t *testing.T) {
	_, statements := build(t, "alice", "bob")
	edited := slices.Clone(statements)
	edited[2].Text = bytes.Replace(edited[2].Text, []byte("bob"), []byte("eve"), 1)
	for _, history := range [][]Statement{edited, statements[1:], {statements[0], statements[2]}, {statements[0], statements[0]}} {
		_, err := Verify(history)
		testrig.Refused(t, err, refusal.BadStatement)
	}
}
