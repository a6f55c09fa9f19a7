package shape

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestABadTextIsRefusedWithItsCause(t *testing.T) {
	for _, text := range []string{"", "\ufeff" + "ё\r\n", strings.Repeat("x", MaxText)} {
		testrig.Must(t, Text(text))
	}
	for cause, texts := range map[string][]string{
		"UTF-16": {"\xff\xfea\x00", "\xfe\xff\x00a", "a\x00b\x00", "\x00a\x00b"},
		"binary": {"\x7fELF\x00", "\x89PNG"},
		"line 2": {"a\ncaf\xe9\n"},
		"limit":  {strings.Repeat("x", MaxText+1)},
	} {
		for _, text := range texts {
			err := Text(text)
			testrig.Refused(t, err, refusal.BadText)
			testrig.Equal(t, "names "+cause, strings.Contains(err.Error(), cause), true)
		}
	}
}
