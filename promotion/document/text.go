package document

import (
	"strings"

	"github.com/saipost/saipost/promotion/internal/shape"
)

// MaxText is the size of the largest document, in bytes.
const MaxText = shape.MaxText

const byteOrderMark = "\ufeff"

// splitMark separates a byte order mark, if there is one, from what follows.
func splitMark(text string) (mark, body string) {
	body = strings.TrimPrefix(text, byteOrderMark)
	return text[:len(text)-len(body)], body
}

// lineEnding returns the ending of most of the text's lines, LF on a tie.
func lineEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// SavedLike gives text the byte order mark and the line ends of model.
// If most of its lines end like those of model already, every line end stays.
func SavedLike(model, text string) string {
	mark, _ := splitMark(model)
	_, body := splitMark(text)
	if ending := lineEnding(model); ending != lineEnding(body) {
		body = strings.ReplaceAll(withLF(body), "\n", ending)
	}
	return mark + body
}

// flatten returns text as patches see it: LF endings, and no byte order mark.
func flatten(text string) string {
	_, body := splitMark(text)
	return withLF(body)
}

// unflatten turns an offset in flatten(text) into one in text. It never points
// between a CR and its LF.
func unflatten(text string, offset int) int {
	mark, _ := splitMark(text)
	at := len(mark)
	for range offset {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
