package inert

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/testrig"
	"pgregory.net/rapid"
)

func TestBlock(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "",
		"one\r\ntwo\n\n":           "| one\n| two\n| \n",
		"a\rFROM:x":                `| a\x0dFROM:x` + "\n",
		"\x1b[2J\x9b\u009b\u202e":  `| \x1b[2J\x9b\u{9b}\u{202e}` + "\n",
		"a\u2028b\tc":              `| a\u{2028}b    c` + "\n",
		"naïve 日本 \ufffd 👩\u200d🔬": "| naïve 日本 \ufffd 👩\u200d🔬\n",
	} {
		testrig.Equal(t, "block", Block(text, 0), want)
	}
	testrig.Equal(t, "wrapped", Block("abcde日本語", 6), "| abcd\n| e日\n| 本語\n")
}

func TestNoRowEscapesTheMargin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		columns := rapid.IntRange(4, 40).Draw(t, "columns")
		for row := range strings.Lines(Block(text, columns)) {
			row = strings.TrimSuffix(row, "\n")
			if !strings.HasPrefix(row, margin) || !utf8.ValidString(row) || strings.ContainsFunc(row, unicode.IsControl) || utf8.RuneCountInString(row) > columns {
				t.Fatalf("row %q", row)
			}
		}
	})
}
