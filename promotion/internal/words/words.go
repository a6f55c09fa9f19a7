// Package words turns texts and queries into the terms of a search index.
//
// A query's term matches a text if it is among the text's terms. [Index] files a text under its words, the parts and
// spellings of its identifiers, and the characters of scripts written without spaces. [Ask] gives the terms of a query
// their weights. Terms are valid UTF-8 of 1 to 64 bytes, without NUL or spaces, in order of first appearance. They are
// not for display, and an index must be rebuilt when the rules here change. All functions take linear time and are
// safe to call concurrently.
package words

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/russian"
	uax29 "github.com/clipperhouse/uax29/v2/words"
)

// Text is how a text is filed.
type Text struct {
	Terms  []Count
	Length int // in words, of which each part of an identifier is one
}

// Count says how many of a text's words have a term.
type Count struct {
	Term  string
	Times int

	lastWord int
}

// Index returns the terms under which a text is filed.
func Index(text string) Text {
	var filed Text
	places := map[string]int{}
	add := func(term string) {
		place, known := places[term]
		if !known {
			place = len(filed.Terms)
			places[term] = place
			filed.Terms = append(filed.Terms, Count{Term: term})
		}
		if count := &filed.Terms[place]; count.lastWord != filed.Length {
			count.Times++
			count.lastWord = filed.Length
		}
	}
	segment(text, func(word string) {
		parts := split(word)
		filed.Length += len(parts)
		fileWord(word, parts, add)
	}, func(run []rune) {
		for at := range run {
			filed.Length++
			add(string(run[at]))
			if at > 0 {
				add(string(run[at-1 : at+1]))
			}
		}
	})
	return filed
}

// segment passes on each word, without accents but in its own case, and each run of a script whose words only a
// dictionary could tell apart. An identifier or a path is one word.
func segment(text string, word func(string), run func([]rune)) {
	for rest := unaccent(text); rest != ""; {
		var spaced, unspaced string
		spaced, rest = cutBefore(rest, isUnspaced)
		segmentSpaced(spaced, word)
		unspaced, rest = cutBefore(rest, func(r rune) bool { return !isUnspaced(r) })
		if unspaced != "" {
			run([]rune(unspaced))
		}
	}
}

func segmentSpaced(text string, word func(string)) {
	start, end := 0, 0 // of the word so far
	finish := func() {
		trimmed := strings.TrimFunc(text[start:end], isEdge)
		trimmed = strings.TrimSuffix(strings.TrimSuffix(trimmed, "'s"), "'S")
		if strings.ContainsFunc(trimmed, isAlphanumeric) {
			word(trimmed)
		}
	}
	for tokens := uax29.FromString(text); tokens.Next(); {
		if !strings.ContainsFunc(tokens.Value(), isAlphanumeric) {
			continue
		}
		if !connects(text[end:tokens.Start()]) {
			finish()
			start = tokens.Start()
		}
		end = tokens.End()
	}
	finish()
}

// connects reports whether what stands between two words makes one identifier of them.
func connects(between string) bool {
	switch between {
	case "-", ".", "/", `\`, "::":
		return true
	}
	return false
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

const maxTermBytes = 64

// termOf returns the term of a plain word.
func termOf(word string) string { return shorten(stem(foldCase(singular(word)))) }

// shorten ends a long term in a digest, so that long words with one beginning stay apart.
func shorten(term string) string {
	if len(term) <= maxTermBytes {
		return term
	}
	digest := sha256.Sum256([]byte(term))
	tail := fmt.Sprintf("#%x", digest[:8])
	return strings.ToValidUTF8(term[:maxTermBytes-len(tail)], "") + tail
}

// stem takes a word of a to z as English and one of а to я as Russian. Any other, such as one with a digit, stays.
func stem(word string) string {
	only := func(first, last rune) bool {
		return !strings.ContainsFunc(word, func(r rune) bool { return r < first || r > last })
	}
	switch {
	case len(word) > maxTermBytes:
		return word
	case only('a', 'z'):
		return stemEnglish(word)
	case only('а', 'я'):
		env := snowballstem.NewEnv(word)
		russian.Stem(env)
		return env.Current()
	}
	return word
}
