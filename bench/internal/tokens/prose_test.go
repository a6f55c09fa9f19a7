package tokens

import (
	"fmt"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
)

func TestTheBaselineIsFixed(t *testing.T) {
	id, log := envelope.HashOf([]byte("a")), envelope.HashOf([]byte("b"))
	for want, fields := range map[string]sailang.Fields{
		"fact %s about pool, observed, written 2026-05-04 12:00:00: data race causes test flaky. Status U2, evidence 3e23e8160039. Refutes ca978112ca1b.\n": {
			Subject: "pool", Claim: "DATA_RACE>TEST_FLAKY", Evidence: []envelope.Hash{log}, Refutes: &id,
		},
		"hypothesis %s, inferred, written 2026-05-04 12:00:00: DNS is slow. False if a lookup is quick. Status U1, no evidence.\n": {
			Claim: "DNS is slow", Falsify: "a lookup is quick",
		},
		"goal %s, source HUMAN:lead, written 2026-05-04 12:00:00: ship it.\n": {Kind: sailang.Goal, Source: "HUMAN:lead", Claim: "ship it"},
	} {
		record, err := sailang.Build(fields.WithDefaults("bob", time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)))
		testrig.Must(t, err)
		testrig.Equal(t, "prose", prose(id, "bob", record, envelope.Hash.Short), "Message ca978112ca1b from bob is "+fmt.Sprintf(want, record.ID().Short()))
	}
}
