package words

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns text without its differences of case, accent and character
// width, so that strings.Contains on two folded texts is a test for a phrase.
func Fold(text string) string { return foldCase(unaccent(text)) }

// unaccent decomposes, drops accents and invisible characters, and composes
// again. Marks that make another letter stay: those of й, of が, and the vowels
// of Thai and Hindi.
func unaccent(text string) string {
	var previous rune
	return norm.NFC.String(strings.Map(func(r rune) rune {
		shortI := r == '\u0306' && (previous == 'и' || previous == 'И')
		previous = r
		switch {
		case r < unicode.MaxASCII || shortI:
			return r
		case r == '’' || r == 'ʼ':
			return '\''
		case r == '\u200b': // a space of no width still parts words
			return ' '
		case isAccent(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, norm.NFKD.String(strings.ToValidUTF8(text, " "))))
}

// isAccent covers the combining diacritics, and the optional vowel points and
// the stretching stroke of Hebrew and Arabic.
func isAccent(r rune) bool {
	return r == '\u0640' || unicode.Is(unicode.Mn, r) && (r < 0x0700 || 0x1AB0 <= r && r <= 0x1AFF || 0x1DC0 <= r && r <= 0x20FF)
}

// foldCase goes by way of the capital, so that ς meets σ and ı meets i.
func foldCase(text string) string {
	lower := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
	return spellOut.Replace(lower)
}

// spellOut is for the Latin letters that have no decomposition.
var spellOut = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ħ", "h")
