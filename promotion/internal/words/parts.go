package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
