package atrest

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

func (o *office) mustShowDamage(shown bool) {
	o.Helper()
	report, err := o.as("").LookForDamage(o.Context())
	testrig.Must(o, err)
	if len(report.Problems) > 0 != shown {
		o.Fatalf("damage should show: %t, and the problems are %v", shown, report.Problems)
	}
}

func TestDamageThatAnIndexCoversIsShown(t *testing.T) {
	s := newSample(t)
	for _, file := range journals {
		x := trial{office: s.copy(t)}
		x.mustShowDamage(false)
		sound := testrig.Read(t, x.path(file))
		damaged := bytes.Clone(sound)
		clear(damaged[20:60])
		testrig.Write(t, x.path(file), damaged)
		x.mustBeAsBefore()
		x.send(client.Letter{Payload: []byte("more")})
		x.mustShowDamage(true)
		testrig.Refused(t, x.as("").Health(t.Context()), refusal.Unhealthy)

		// What a check has found is remembered, also where the quick look would not see it.
		testrig.Equal(t, "the check passes", x.check().OK, false)
		testrig.Write(t, x.path(file), append(sound[:60], testrig.Read(t, x.path(file))[60:]...))
		x.mustShowDamage(true)
		testrig.Refused(t, x.as("").Health(t.Context()), refusal.Unhealthy)
		x.mustBeSound()
		x.mustShowDamage(false)
		testrig.Must(t, x.as("").Health(t.Context()))
	}
}

func TestADamagedBodyIsShownFromItsCheckUntilItsRepair(t *testing.T) {
	x := trial{office: newSample(t).copy(t)}
	testrig.Must(t, os.RemoveAll(x.path("ledger/bags")))
	testrig.Equal(t, "the check passes", x.check().OK, false)
	x.mustShowDamage(true)
	testrig.Must(t, x.as("").Health(t.Context()))
	x.done(x.as("").Repair(t.Context()))
	x.mustShowDamage(false)
}

func TestARepairLeavesTimeToMakeALostKeepAgain(t *testing.T) {
	x := trial{office: newSample(t).copy(t)}
	id := x.send(client.Letter{TTL: "0H", Payload: []byte("worth keeping")})
	x.done(x.as("bob").Keep(t.Context(), id, time.Now().Add(time.Hour)))
	x.loseMirrors()
	x.deleteLine("mail/index.jsonl", `"kept":{"id":"sha256:`+id)
	for _, folder := range []string{"derived", "activity"} { // without the second, a sweep is due
		testrig.Must(t, os.RemoveAll(x.path(folder)))
	}
	x.done(x.as("").Repair(t.Context()))
	x.as("").SweepIfDue(t.Context())
	x.done(x.as("bob").Keep(t.Context(), id, time.Now().Add(time.Hour)))
}
