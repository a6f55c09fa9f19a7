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
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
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

const maxTermBytes = 64

// termSet collects distinct terms in order. The zero value is ready.
type termSet struct {
	list []string
	seen map[string]bool
}

func (s *termSet) add(term string) {
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	if term != "" && !s.seen[term] {
		s.seen[term] = true
		s.list = append(s.list, term)
	}
}

func (s *termSet) addWord(word string) {
	word = foldCase(strings.TrimFunc(word, isEdge))
	if len(word) > maxTermBytes {
		s.add(shorten(word))
	} else {
		s.add(stem(word))
	}
}

// addGrams adds every size neighbouring characters of run.
func (s *termSet) addGrams(run []rune, size int) {
	for at := 0; at+size <= len(run); at++ {
		s.add(string(run[at : at+size]))
	}
}

// shorten ends in a digest, so that long words with one beginning stay apart.
func shorten(word string) string {
	digest := sha256.Sum256([]byte(word))
	tail := fmt.Sprintf("#%x", digest[:8])
	return strings.ToValidUTF8(word[:maxTermBytes-len(tail)], "") + tail
}

// stem takes a word of a to z as English and one of а to я as Russian. Any
// other, such as an identifier with a digit or an underscore, stays exact.
func stem(word string) string {
	only := func(first, last rune) bool {
		return !strings.ContainsFunc(word, func(r rune) bool { return r < first || r > last })
	}
	env := snowballstem.NewEnv(word)
	switch {
	case only('a', 'z'):
		english.Stem(env)
	case only('а', 'я'):
		russian.Stem(env)
	}
	return env.Current()
}

// parts passes on what else an identifier is found by. For job.retry_maxAge.go
// that is each name between the dots, each two neighbouring names, each piece
// between underscores, and max and Age.
func parts(word string, part func(string)) {
	if _, size := utf8.DecodeRuneInString(word); !strings.ContainsFunc(word[size:], func(r rune) bool { return !unicode.IsLower(r) }) {
		return
	}
	previous, start := 0, 0
	name := func(end int) {
		part(word[previous:end])
		part(word[start:end])
		for piece := range strings.SplitSeq(word[start:end], "_") {
			part(piece)
			humps(piece, part)
		}
	}
	for at, r := range word {
		if end := at + utf8.RuneLen(r); r != '_' && isEdge(r) && !betweenDigits(word[:at], word[end:]) {
			name(at)
			previous, start = start, end
		}
	}
	name(len(word))
}

// betweenDigits keeps 3.14 and 10.0.0.1 whole.
func betweenDigits(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return unicode.IsDigit(last) && unicode.IsDigit(next)
}

// humps splits parseHTTPReply into parse, HTTP and Reply, and leaves URLs whole.
func humps(piece string, part func(string)) {
	var previous rune
	start := 0
	for at, r := range piece {
		if at > 0 && unicode.IsUpper(r) {
			rest := piece[at+utf8.RuneLen(r):]
			next, _ := utf8.DecodeRuneInString(rest)
			if unicode.IsLower(previous) || unicode.IsLower(next) && rest != "s" {
				part(piece[start:at])
				start = at
			}
		}
		previous = r
	}
	part(piece[start:])
}
