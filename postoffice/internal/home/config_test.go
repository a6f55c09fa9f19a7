package home

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAMistakeThatAnEditorHidesIsNamed(t *testing.T) {
	for text, says := range map[string]string{
		"# team\nurgent_per_hour\u00a0= 1\n":        "line 2 has a no-break space",
		"urgent_per_hour = 1\rwakes_per_hour = 2\r": "line 1 has a carriage return",
		"wakes_per_hour = \"2\" # a\u00a0day\r\n":   "line 1 repeats a setting, or is not like",
	} {
		_, err := ParsePolicy(ConfigName, []byte(text))
		testrig.Refused(t, err, refusal.BadConfig)
		testrig.Equal(t, err.Error(), strings.Contains(err.Error(), says), true)
	}
}
