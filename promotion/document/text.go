package document

import (
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// MaxText is the size of the largest document, in bytes.
const MaxText = 1 << 20

const byteOrderMark = "\ufeff"

// CheckText refuses what is not UTF-8 text of at most MaxText bytes. A byte
// order mark is allowed, and so is the empty text.
func CheckText(text string) error {
	switch {
	case looksLikeUTF16(text):
		return refusal.BadText.New("the text is UTF-16, not UTF-8").
			WithHint("Save it as UTF-8. In Windows PowerShell, write it with `Out-File -Encoding utf8`.")
	case strings.Contains(text, "\x00"):
		return refusal.BadText.New("the text holds a NUL byte, as a binary file does")
	case len(text) > MaxText:
		return refusal.BadText.New("the text is over the limit of %d bytes", MaxText).
			WithHint("Split it into several documents.")
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) {
			return refusal.BadText.New("line %d is not UTF-8: this is a binary file, or text in another encoding", number).
				WithHint("Save it as UTF-8.")
		}
	}
	return nil
}

// looksLikeUTF16 knows the encoding by its mark, or by the NUL beside each of
// two ASCII characters.
func looksLikeUTF16(text string) bool {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return true
	}
	wide := func(i int) bool { return text[i^1] == 0 && '\t' <= text[i] && text[i] <= '~' }
	return len(text) >= 4 && (wide(0) && wide(2) || wide(1) && wide(3))
}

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
	return strings.ReplaceAll(body, "\r\n", "\n")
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

// frontMatter returns the length of the YAML or TOML block that opens body,
// with its closing line, or 0.
func frontMatter(body string) int {
	fence, end := "", 0
	for line := range strings.Lines(body) {
		end += len(line)
		switch line = strings.TrimRight(line, " \t\r\n"); {
		case fence == "" && line != "---" && line != "+++":
			return 0
		case fence == "":
			fence = line
		case line == fence:
			return end
		}
	}
	return 0
}
