package front

import (
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestACommandTakesTheArgumentsThatItsUsageNames(t *testing.T) {
	for use, want := range map[string]string{ // the counts that are taken, of 0 to 4
		"list":                           "0",
		"promote ID --reason TEXT":       "1",
		"resolve ID --base N | --drop":   "1",
		"verify [EXPORT]":                "01",
		"diff NAME [FROM [TO]]":          "123",
		"link [SOURCE] RELATION TARGET":  "23",
		"admit SPACE SEAT...":            "234",
		"reply ID TEXT":                  "1234",
		"send --to SEAT[,SEAT...] TEXT":  "01234",
		"source FILE --segment RANGE...": "1",
	} {
		cmd, taken := Command(use, ""), ""
		for count, digit := range "01234" {
			if argsOf(use)(cmd, make([]string, count)) == nil {
				taken += string(digit)
			}
		}
		testrig.Equal(t, use, taken, want)
	}
}
