// Package words turns texts and queries into the terms of a search index.
//
// A query's term matches a text if it is among the text's terms. Index gives
// every term that Query gives for the same text, and more: the parts of
// identifiers, and the single characters of scripts written without spaces.
// Terms are valid UTF-8 of 1 to 64 bytes, without NUL or spaces, in order of
// first appearance. They are not for display, and an index must be rebuilt when
// the rules here change. All functions take linear time and are safe to call
// concurrently.
package words

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	uax29 "github.com/clipperhouse/uax29/v2/words"
)

// Index returns the distinct terms under which a text is filed.
func Index(text string) []string {
	var terms termSet
	segment(text, func(word string) {
		terms.addWord(word)
		parts(word, terms.addWord)
	}, func(run []rune) {
		terms.addGrams(run, 2)
		terms.addGrams(run, 1)
	})
	return terms.list
}

// Query returns the distinct terms that a query asks for, without fillers unless it has only those.
func Query(text string) []string {
	var terms termSet
	segment(text, terms.addWord, func(run []rune) { terms.addGrams(run, min(2, len(run))) })
	if telling := slices.DeleteFunc(slices.Clone(terms.list), func(term string) bool { return slices.Contains(fillers(), term) }); len(telling) > 0 {
		return telling
	}
	return terms.list
}

// fillers are the terms of words that make a question of any subject, and so would match any text.
var fillers = sync.OnceValue(func() []string {
	return Index(`a about an and are as at be by did do does for from how i in is it of on or that the this to was we were what when where which who why with you
		а в и из к как мы на о об по с у что это`)
})

// segment passes on each word, without accents but in its own case, and each
// run of a script whose words only a dictionary could tell apart.
func segment(text string, word func(string), run func([]rune)) {
	for rest := unaccent(text); rest != ""; {
		var spaced, unspaced string
		spaced, rest = cutBefore(rest, isUnspaced)
		for tokens := uax29.FromString(spaced); tokens.Next(); {
			if token := strings.TrimFunc(tokens.Value(), isEdge); strings.ContainsFunc(token, isAlphanumeric) {
				word(strings.TrimSuffix(strings.TrimSuffix(token, "'s"), "'S"))
			}
		}
		unspaced, rest = cutBefore(rest, func(r rune) bool { return !isUnspaced(r) })
		if unspaced != "" {
			run([]rune(unspaced))
		}
	}
}

func cutBefore(text string, stop func(rune) bool) (head, tail string) {
	if at := strings.IndexFunc(text, stop); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// isEdge reports what is trimmed from a word, such as the _ of Markdown emphasis.
func isEdge(r rune) bool { return !isAlphanumeric(r) && !unicode.IsMark(r) }

// isUnspaced includes Korean, which joins particles to its words.
func isUnspaced(r rune) bool {
	const firstThai = 0x0E00
	return r >= firstThai && !isEdge(r) && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana,
		unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
