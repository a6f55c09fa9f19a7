package inert

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/textfile"
)

func FuzzAnyTextIsDecodedAndShownInert(f *testing.F) {
	for _, seed := range []string{"plain\n", "\x1b[2Jred\r\n\tx\u202e\u2028", "\ufeff日本語 👩\u200d🔬", "\xff\xfeh\x00i\x00", "\xfe\xff\xd8\x00", "\xc3"} {
		f.Add(seed, uint8(12))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		demandInert := func(what, out, allowed string) {
			acts := func(r rune) bool {
				return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) && !strings.ContainsRune(allowed, r)
			}
			if !utf8.ValidString(out) || strings.ContainsFunc(out, acts) {
				t.Fatalf("%s gave %q", what, out)
			}
		}
		demandInert("Line", Line(text), "")
		testrig.Equal(t, "Line twice", Line(Line(text)), Line(text))

		start, used := Start(text, int(size))
		demandInert("Start", strings.ReplaceAll(start, "\r\n", "\n"), "\r\n\t")
		testrig.Equal(t, "within its bound", len(start) <= int(size), true)
		testrig.Equal(t, "gets on", used > 0 || text == "" || int(size) < len(`\u{10ffff}`), true)

		columns := 4 + int(size)
		block := Block(text, columns)
		demandInert("Block", block, "\n")
		for row := range strings.Lines(block) {
			testrig.Equal(t, "behind the margin", strings.HasPrefix(row, margin), true)
			testrig.Equal(t, "wrapped", utf8.RuneCountInString(row)-1 <= columns, true)
		}

		if decoded, err := textfile.Read(strings.NewReader(text), int(size), refusal.BadText); testrig.Accepted(t, err) {
			testrig.Equal(t, "within its limit", len(decoded) <= int(size), true)
		}
		if utf8.ValidString(text) {
			wide := []byte("\xff\xfe")
			for _, unit := range utf16.Encode([]rune(text)) {
				wide = binary.LittleEndian.AppendUint16(wide, unit)
			}
			for _, saved := range []string{"\ufeff" + text, string(wide)} {
				decoded, err := textfile.Read(strings.NewReader(saved), len(text), refusal.BadText)
				testrig.Must(t, err)
				testrig.Equal(t, "decoded", string(decoded), text)
			}
		}
	})
}
