package sailang

import (
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestEachFaultOfARecordHasItsOwnCode(t *testing.T) {
	for want, text := range map[refusal.Code][]byte{
		refusal.BadID:                 []byte("SAIL1\nID:7\n" + plainFact),
		refusal.BadKey:                edited("TYPE:", "type:"),
		refusal.FieldRemoved:          edited("TYPE:", "INCENTIVE:"),
		refusal.FieldReserved:         edited("TYPE:", "PCONF:"),
		refusal.EmptyValue:            edited("the pool leaks", ""),
		refusal.KindDeferred:          edited("KIND:F", "KIND:D"),
		refusal.BadSrc:                edited("TEST:unit", "RUMOUR:unit"),
		refusal.BadType:               edited("TYPE:OBS", "TYPE:GUESS"),
		refusal.BadSubj:               edited("CLAIM:", "SUBJ:the pool\nCLAIM:"),
		refusal.LedgerVerdictInRecord: edited("STATUS:U1", "STATUS:C"),
		refusal.BadGrade:              edited("CREATED:", "DIRECTNESS:SOME\nCREATED:"),
	} {
		t.Run(string(want), func(t *testing.T) {
			_, err := Parse(text)
			testrig.Refused(t, err, want)
		})
	}
}
