package roster

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// The input is statements, one a line, without the members that number and chain them.
func FuzzStatements(f *testing.F) {
	key := fmt.Sprintf("%x", envelope.NewSigningKey(envelope.Secret{2}).Public())
	f.Add(`"act":"enrol","seat":"Bob","role":"agent","ed25519":["` + key + `"],"x25519":["` + key + `"]
"act":"admit","seat":"Bob","space":"lab"
"act":"group","seat":"Bob","group":"one"
"act":"rotate","seat":"Bob","ed25519":["` + key + `"]
"act":"revoke","seat":"Bob","keys":["` + envelope.HashOf(nil).String() + `"]
"act":"retire","seat":"Bob","at":"2026-03-01T09:30:00Z"
"act":"reinstate","seat":"Bob"
"act":"expel","seat":"Bob","space":"lab"`)
	f.Add(`"act":"enrol","seat":"a"` + "\n" + `"act":"enrol","seat":"b"` + "\n" + `"act":"found"`)
	f.Add(`"act":"enrol"`)
	f.Add(`"act":"enrol","seat":"a"` + "\n" + `"act":"enrol","seat":"A"`)
	f.Fuzz(func(t *testing.T, lines string) {
		r, statements := build(t)
		for line := range strings.SplitSeq(lines, "\n") {
			text := fmt.Appendf(nil, `{"n":%d,"previous":%q,%s}`, r.count+1, r.head, line)
			before, s := r.Seats(), Statement{Text: text}
			next, err := r.With([]Statement{s})
			testrig.Equal(t, "the earlier roster is as it was", reflect.DeepEqual(r.Seats(), before), true)
			if !testrig.Accepted(t, err) {
				break
			}
			_, err = Verify(append(slices.Clip(statements), s))
			testrig.Refused(t, err, refusal.BadStatement)
			testrig.Equal(t, "the office's key", next.OfficeKey(), officeKey.Public())
			for _, seat := range before {
				testrig.Equal(t, "a seat keeps its name and role", next.Seat(seat.Name).Name == seat.Name && next.Seat(seat.Name).Role == seat.Role, true)
			}
			for _, seat := range next.Seats() {
				found, err := next.Find(seat.Name)
				testrig.Must(t, err)
				testrig.Equal(t, "current keys are among its keys", len(found.Current().Verifying) <= len(seat.Verifying), true)
			}
			s.Signature = officeKey.Sign(statementDomain, text)
			if r, statements = next, append(statements, s); len(statements) > 10 {
				break
			}
		}
		whole, err := Verify(statements)
		testrig.Must(t, err)
		testrig.Equal(t, "at once as one by one", reflect.DeepEqual(whole, r), true)
	})
}
