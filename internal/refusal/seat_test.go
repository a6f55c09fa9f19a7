package refusal_test

import (
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestASeatIsToldWhomToAsk(t *testing.T) {
	const ask = "Ask the operator, the person who runs this office."
	for hint, want := range map[string]string{
		"Read it with `saipost open ID`; then try again.":    "Read it with `saipost open ID`; then try again.",
		"Give it to `saipost ledger check`.":                 "Give it to `saipost ledger check`.",
		"Admit it with `saipost space admit SPACE SEAT...`.": ask,
		"Nearest names: bob. `saipost seat list` shows the seats; `saipost seat add NAME` makes one.": "Nearest names: bob. " +
			"`saipost seat list` shows the seats. " + ask,
		"Run `saipost check --repair`; it discards nothing.": "It discards nothing. " + ask,
	} {
		testrig.Equal(t, hint, refusal.HintForSeat(hint), want)
	}
}
