package words

import (
	"errors"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestFind(t *testing.T) {
	const none = "(none)"
	filler := strings.Repeat("İ\xff", 100) // each is of another length once it is folded
	for _, c := range []struct{ query, text, want string }{
		{"CACHE stale", "The cache\r\n\tis Stale", "The cache is Stale"},
		{"cache fresh", "The cache is stale", none},
		{"deploy cach", "The cache", "The cache"},
		{"\ufeffcafé\r\n", "CAFE\u0301", "CAFÉ"},
		{"οδος", "ΟΔΟΣ", "ΟΔΟΣ"},
		{"数据", "迁移数据库", "迁移数据库"},
		{"a.c", "abc", none},
		{"needle", filler + "Needle" + filler,
			"..." + strings.Repeat("İ\ufffd", 15) + "Needle" + strings.Repeat("İ\ufffd", 32) + "..."},
	} {
		query, err := Parse(c.query)
		testrig.Must(t, err)
		excerpt, found := query.Find("Deploy", []byte(c.text))
		if !found {
			excerpt = none
		}
		testrig.Equal(t, c.query, excerpt, c.want)
	}
}

func TestRefusals(t *testing.T) {
	for typed, want := range map[string]refusal.Code{
		"\r\n":                           refusal.EmptyInput,
		strings.Repeat("a ", maxWords+1): refusal.RequestTooBig,
		strings.Repeat("a", maxQuery+1):  refusal.RequestTooBig,
	} {
		_, err := Parse(typed)
		testrig.Equal(t, string(want), errors.Is(err, want), true)
	}
}
