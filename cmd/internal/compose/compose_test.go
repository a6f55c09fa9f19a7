package compose

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
)

var evidence = []promotion.Exhibit{promotion.ExhibitOf([]byte("PASS"))}

func TestAStatementIsDatedByTheClockAndCitesItsEvidence(t *testing.T) {
	var letter client.Letter
	testrig.Must(t, Claim{Text: "\ufeffSAIL1 records parse\r\n", Evidence: evidence}.Enclose(&letter, "alice"))
	record, err := sailang.Parse(letter.Payload)
	testrig.Must(t, err)
	testrig.Equal(t, "the claim", record.Fields().Claim, "SAIL1 records parse")
	testrig.Equal(t, "what it cites", record.Fields().Evidence[0], letter.Evidence[0].Digest())
	testrig.Equal(t, "dated by the clock", letter.AutoDated, true)
}

func TestAFinishedRecordGoesAsItIsHoweverItWasSaved(t *testing.T) {
	record, err := Claim{Text: "It passes", Evidence: evidence}.Record("alice")
	testrig.Must(t, err)
	text := string(record.Bytes())
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		var letter client.Letter
		testrig.Must(t, Claim{Text: saved, Evidence: evidence}.Enclose(&letter, "bob"))
		testrig.Equal(t, "the payload", string(letter.Payload), text)
		testrig.Equal(t, "dated by the clock", letter.AutoDated, false)
	}
	_, err = Claim{Text: text, Fields: sailang.Fields{Subject: "other"}}.Record("bob")
	testrig.Refused(t, err, refusal.Usage)
}
