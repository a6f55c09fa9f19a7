// Package inert makes anyone's bytes safe to show on a terminal, or to a model.
package inert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// margin starts every row of a Block.
const margin = "| "

// Line spells out, as an escape, whatever in s could move the cursor, reorder or hide text, or end the line.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case size == 1 && (r == utf8.RuneError || !shown(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case !shown(r):
			fmt.Fprintf(&b, `\u{%x}`, r)
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Start is Line for text whose line ends and tabs must stay. It stops before
// the result would pass most bytes, and says how many bytes of s it has used.
func Start(s string, most int) (text string, used int) {
	var b strings.Builder
	for used < len(s) {
		r, size := utf8.DecodeRuneInString(s[used:])
		next := s[used : used+size]
		if r != '\n' && r != '\t' && !strings.HasPrefix(s[used:], "\r\n") {
			next = Line(next)
		}
		if b.Len()+len(next) > most {
			break
		}
		b.WriteString(next)
		used += size
	}
	return b.String(), used
}

// shown lets the two joiners through, which emoji and Persian need.
func shown(r rune) bool { return unicode.IsGraphic(r) || r == '\u200c' || r == '\u200d' }

// Block sets text off behind a margin, so that none of it can pass for a line
// of the program's own. With columns above zero it also wraps, as a terminal
// would continue a long line without the margin.
func Block(text string, columns int) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if cut, ended := strings.CutSuffix(line, "\n"); ended {
			line = strings.TrimSuffix(cut, "\r")
		}
		b.WriteString(margin)
		used := len(margin)
		for _, r := range Line(strings.ReplaceAll(line, "\t", "    ")) {
			if used += cells(r); columns > 0 && used > columns {
				b.WriteString("\n" + margin)
				used = len(margin) + cells(r)
			}
			b.WriteRune(r)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// cells errs on the wide side: wrapping early is harmless, wrapping late is not.
func cells(r rune) int {
	kind := width.LookupRune(r).Kind()
	if kind == width.EastAsianWide || kind == width.EastAsianFullwidth || unicode.Is(unicode.So, r) {
		return 2
	}
	return 1
}
