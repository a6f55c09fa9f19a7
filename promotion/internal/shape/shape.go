// Package shape has what the public packages, the gate and the views must agree on about texts, vectors and names.
package shape

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

const (
	// MaxText is the size of the largest text, in bytes.
	MaxText = 1 << 20
	// MaxDimensions is the length of the longest vector.
	MaxDimensions = 4096
	// Everything is the pattern that fits every name.
	Everything = "*"
)

// Text refuses what is not UTF-8 text of at most MaxText bytes. A byte
// order mark is allowed, and so is the empty text.
func Text(text string) error {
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

// Vector refuses a vector that has no direction. Having none is fine.
func Vector(v []float32) error {
	if len(v) > MaxDimensions || len(v) > 0 && !slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) {
		return refusal.BadQuery.New("a vector has at most %d numbers, not all zero", MaxDimensions).WithHint("Give one JSON array of numbers.")
	}
	return nil
}

// Patterns lists the patterns that fit a name or another pattern. The first that has a rule governs it, wholly.
func Patterns(name string) []string {
	patterns := []string{name}
	for folder := path.Dir(strings.TrimSuffix(name, "/")); folder != "."; folder = path.Dir(folder) {
		patterns = append(patterns, folder+"/")
	}
	return append(patterns, Everything)
}

// Strings returns every string of a JSON value, as its escapes could hide what they spell.
func Strings(data []byte) (texts []string) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if err != nil {
			return texts
		}
		if text, isText := token.(string); isText {
			texts = append(texts, text)
		}
	}
}
