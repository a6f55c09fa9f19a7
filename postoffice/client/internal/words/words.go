// Package words finds words in a text, whatever their letter case, and however their accents are encoded.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
	"golang.org/x/text/unicode/norm"
)

const (
	maxQuery = 4 << 10 // in bytes
	maxWords = 64
	// An excerpt has at most excerptLength characters, of which lead come before the first word that was found.
	excerptLength = 100
	lead          = 30
)

// Query is words that must all be found. Each may be a part of a longer word.
type Query struct{ words []string }

// Parse splits what was typed at white space.
func Parse(typed string) (Query, error) {
	tooBig := refusal.RequestTooBig.New("a search has at most %d words, and %d bytes", maxWords, maxQuery).
		WithHint("Give the few words that are rarest.")
	if len(typed) > maxQuery {
		return Query{}, tooBig
	}
	words := strings.Fields(fold(norm.NFC.String(strings.TrimPrefix(typed, "\ufeff"))))
	switch {
	case len(words) == 0:
		return Query{}, refusal.EmptyInput.New("the search has no words").WithHint("Give the words to look for.")
	case len(words) > maxWords:
		return Query{}, tooBig
	}
	return Query{words}, nil
}

// fold gives each character one letter case. It keeps their count, so that a place in the result is one in the text.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// Find reports whether each word is in the text or its title. The excerpt is one line of the text.
func (q Query) Find(title string, data []byte) (excerpt string, found bool) {
	text := norm.NFC.String(string(data))
	folded, first := fold(text), -1
	for _, word := range q.words {
		at := strings.Index(folded, word)
		if at < 0 && !strings.Contains(fold(title), word) {
			return "", false
		}
		if at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return around([]rune(text), utf8.RuneCountInString(folded[:max(first, 0)])), true
}

func around(text []rune, at int) string {
	start := max(0, min(at-lead, len(text)-excerptLength))
	end := min(len(text), start+excerptLength)
	excerpt := strings.Join(strings.Fields(string(text[start:end])), " ")
	if start > 0 {
		excerpt = "..." + excerpt
	}
	if end < len(text) {
		excerpt += "..."
	}
	return excerpt
}
