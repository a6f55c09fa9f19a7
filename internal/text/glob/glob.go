// Package glob reads patterns that stand for sets of files, and decides whether two have a file in common.
// It never looks at a disk, so the files need not exist. spec/teams.md defines the language.
//
// [Expand] takes the braces out of a pattern, [Parse] reads each result, and [Budget.Overlap] compares two.
package glob

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// The limits on a pattern.
const (
	MaxBytes        = 1024
	MaxAlternatives = 256
)

// special lists the characters that a backslash makes plain.
const special = `\*?[]{},!^-`

// Pattern is a file, a folder or a glob, below some top folder.
type Pattern struct {
	text  string
	names []name
	fixed int // how many of names, from the first, are plain
}

// name is what stands between two slashes.
type name struct {
	text    string // without its escapes
	isPlain bool
	isDeep  bool // it is **, and stands for any number of names
	tokens  []token
}

var (
	anyName  = name{text: "*", tokens: []token{{isStar: true}}}
	anyNames = name{text: "**", isDeep: true}
)

// Escape returns the pattern that stands for exactly this path.
func Escape(path string) string {
	var text strings.Builder
	for _, b := range []byte(path) {
		if strings.IndexByte(`\*?[]{}`, b) >= 0 {
			text.WriteByte('\\')
		}
		text.WriteByte(b)
	}
	return text.String()
}

// Unescape undoes Escape.
func Unescape(pattern string) string {
	var path strings.Builder
	for i := 0; i < len(pattern); i++ {
		if isEscape(pattern, i) {
			i++
		}
		path.WriteByte(pattern[i])
	}
	return path.String()
}

func isEscape(text string, i int) bool {
	return text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0
}

func refuse(pattern, why string) *refusal.Error {
	return refusal.BadPath.New("%s %s", refusal.Quote(pattern), why)
}

func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return refusal.BadPath.New("a path is empty")
	case len(text) > MaxBytes:
		return refusal.BadPath.New("%s is over %d bytes", refusal.Quote(text), MaxBytes)
	case !utf8.ValidString(text):
		return refuse(text, "is not UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return refuse(text, "has a control character, such as the end of a line")
	}
	return nil
}

// Parse reads a pattern in which braces are plain. One that ends in a slash is a folder, with all that is below it.
func Parse(text string) (Pattern, error) {
	if err := checkText(text); err != nil {
		return Pattern{}, err
	}
	if text[0] == '/' {
		return Pattern{}, refuse(text, "does not start at the top of its project")
	}
	var p Pattern
	var spelt []string
	parts := strings.Split(text, "/")
	for _, part := range parts {
		if part == "" || part == "." {
			continue
		}
		n, why := parseName(part)
		if why != "" {
			return Pattern{}, refuse(text, why)
		}
		if n.isPlain {
			part = Escape(n.text)
		}
		p.names = append(p.names, n)
		spelt = append(spelt, part)
	}
	last := parts[len(parts)-1]
	if last == "" || last == "." || last == anyNames.text {
		for len(spelt) > 0 && spelt[len(spelt)-1] == anyNames.text {
			spelt = spelt[:len(spelt)-1]
		}
		p.names = append(p.names[:len(spelt)], anyNames, anyName)
		spelt = append(spelt, "")
	}
	p.text = strings.Join(spelt, "/")
	if p.text == "" {
		p.text = anyNames.text
	}
	for p.fixed < len(p.names) && p.names[p.fixed].isPlain {
		p.fixed++
	}
	return p, checkText(p.text)
}

// parseName says why, if text is no name.
func parseName(text string) (n name, why string) {
	if text == anyNames.text {
		return anyNames, ""
	}
	n = name{text: Unescape(text), isPlain: true}
	for rest := text; rest != ""; {
		var t token
		t, rest, why = parseToken(rest)
		if why != "" {
			return n, why
		}
		n.tokens = append(n.tokens, t)
		n.isPlain = n.isPlain && t.isPlain
	}
	if !tokensOverlap(n.tokens, anyName.tokens) {
		return n, "has .. after a wildcard or a folder that does not exist, or leads out of its project"
	}
	return n, ""
}

// IsPlain reports whether a name, which has no slash, stands only for itself.
func IsPlain(text string) bool {
	n, why := parseName(text)
	return why == "" && n.isPlain
}

// String is the pattern's one spelling, which Parse reads as the same pattern.
func (p Pattern) String() string { return p.text }

func (p Pattern) isFile() bool { return p.fixed == len(p.names) }

func (p Pattern) isFolder() bool {
	return p.fixed == len(p.names)-2 && p.names[p.fixed].isDeep && p.names[p.fixed+1].text == anyName.text
}

// startsWith reports whether p begins with all the plain names that other begins with.
func (p Pattern) startsWith(other Pattern) bool {
	same := func(a, b name) bool { return a.text == b.text }
	return p.fixed >= other.fixed && slices.EqualFunc(p.names[:other.fixed], other.names[:other.fixed], same)
}

// Expand returns the patterns that the braces in one stand for. As in a shell, braces with no comma are plain.
func Expand(text string) ([]string, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	patterns := []string{text}
	for i := 0; i < len(patterns); {
		marks := firstBraces(patterns[i])
		if marks == nil {
			i++
			continue
		}
		whole := patterns[i]
		before, after := whole[:marks[0]], whole[marks[len(marks)-1]+1:]
		var choices []string
		for k := 1; k < len(marks); k++ {
			choices = append(choices, before+whole[marks[k-1]+1:marks[k]]+after)
		}
		patterns = slices.Replace(patterns, i, i+1, choices...)
		if len(patterns) > MaxAlternatives {
			return nil, refusal.BadPath.New("the braces of %s give over %d paths", refusal.Quote(text), MaxAlternatives)
		}
	}
	return patterns, nil
}

// firstBraces returns where the leftmost braces with a comma open, have their commas, and close.
func firstBraces(text string) (first []int) {
	var open [][]int
	for i := 0; i < len(text); i++ {
		top := len(open) - 1
		switch {
		case isEscape(text, i):
			i++
		case text[i] == '{':
			open = append(open, []int{i})
		case text[i] == ',' && top >= 0:
			open[top] = append(open[top], i)
		case text[i] == '}' && top >= 0:
			open[top] = append(open[top], i)
			if len(open[top]) > 2 && (first == nil || open[top][0] < first[0]) {
				first = open[top]
			}
			open = open[:top]
		}
	}
	return first
}
