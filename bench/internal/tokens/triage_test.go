package tokens

import (
	"fmt"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func TestMistakesAreCountedFromWhatWasShown(t *testing.T) {
	record, err := sailang.Build(sailang.Fields{Claim: "CRASH"}.WithDefaults("bob", time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)))
	testrig.Must(t, err)
	id := envelope.HashOf([]byte("a"))
	absent, short, whole := "Not shown: 1", id.Short()+" fact: crash", id.Short()+" fact "+record.ID().Short()+": crash"
	for _, c := range []struct {
		truth       postoffice.Verdict
		shown, want string // ignored, only summed up, false opens
	}{
		{postoffice.OpenR3, whole, "0 0 0"}, {postoffice.OpenR3, short, "0 1 0"}, {postoffice.OpenR3, absent, "1 0 0"},
		{postoffice.OpenR2, short, "0 0 0"}, {postoffice.OpenR2, absent, "1 0 0"},
		{postoffice.Defer, absent, "0 0 0"}, {postoffice.Defer, short, "0 0 1"}, {postoffice.Ignore, whole, "0 0 1"},
	} {
		var got trial
		got.judge(message{record, c.truth, id}, []string{c.shown}, "")
		testrig.Equal(t, string(c.truth)+" as "+c.shown, fmt.Sprint(got.ignored, got.shallow, got.falseOpens), c.want)
	}
}

func TestOverheadHoldsNoMail(t *testing.T) {
	transcript := "{call}\n<DATA-1>\nOpened, from bob:\nca978112ca1b fact: crash\n</DATA-1>\ncursor ca978112ca1b\n"
	testrig.Equal(t, "overhead", mailLine.ReplaceAllString(transcript, ""), "{call}\n<DATA-1>\n</DATA-1>\ncursor ca978112ca1b\n")
}
