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

// foldCase also spells out the Latin letters that have no decomposition.
func foldCase(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for _, r := range text {
		// By way of the capital, ς meets σ and ı meets i.
		r = unicode.ToLower(unicode.ToUpper(r))
		switch r {
		case 'ß':
			folded.WriteString("ss")
		case 'æ':
			folded.WriteString("ae")
		case 'œ':
			folded.WriteString("oe")
		case 'ø':
			folded.WriteByte('o')
		case 'ł':
			folded.WriteByte('l')
		case 'đ':
			folded.WriteByte('d')
		case 'ħ':
			folded.WriteByte('h')
		default:
			folded.WriteRune(r)
		}
	}
	return folded.String()
}
