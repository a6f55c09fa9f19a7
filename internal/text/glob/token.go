package glob

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a star, or else stands for one character of a set.
type token struct {
	isStar  bool
	isPlain bool
	set     set
}

// set is ranges of characters.
type set []span

type span struct{ from, to rune }

// anyCharacter is all that a name may have: no slash, and no control character.
var anyCharacter = set{{' ', '/' - 1}, {'/' + 1, '~'}, {'\u00a0', unicode.MaxRune}}

// parseToken reads the token that text starts with, or says why there is none.
func parseToken(text string) (t token, rest, why string) {
	switch {
	case text[0] == '*':
		return token{isStar: true}, strings.TrimLeft(text, "*"), ""
	case text[0] == '?':
		return token{set: anyCharacter}, text[1:], ""
	case text[0] == '\\' && !isEscape(text, 0):
		return t, "", "has a backslash that escapes nothing; folders are parted by /"
	case text[0] == '[':
		if end := endOfClass(text); end > 0 {
			t.set, why = parseClass(text[1:end])
			return t, text[end+1:], why
		}
	}
	r, rest := cutCharacter(text)
	return token{isPlain: true, set: set{{r, r}}}, rest, ""
}

func cutCharacter(text string) (r rune, rest string) {
	if isEscape(text, 0) {
		text = text[1:]
	}
	r, size := utf8.DecodeRuneInString(text)
	return r, text[size:]
}

// endOfClass returns where the class that text opens is closed, or 0. Its first member may be a bracket.
func endOfClass(text string) int {
	first := 1
	if strings.HasPrefix(text, "[!") || strings.HasPrefix(text, "[^") {
		first++
	}
	for i := first; i < len(text); i++ {
		if isEscape(text, i) {
			i++
		} else if text[i] == ']' && i > first {
			return i
		}
	}
	return 0
}

func parseClass(members string) (s set, why string) {
	if strings.Contains(members, "[:") {
		return nil, "names a class; write its characters, as in [0-9]"
	}
	negated := members[0] == '!' || members[0] == '^'
	if negated {
		members = members[1:]
	}
	for members != "" {
		var next span
		next.from, members = cutCharacter(members)
		next.to = next.from
		if len(members) > 1 && members[0] == '-' {
			next.to, members = cutCharacter(members[1:])
		}
		if next.to < next.from {
			return nil, `has a range that runs backwards; write \[ for a plain bracket`
		}
		s = append(s, next)
	}
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	if negated {
		s = s.complement()
	}
	return slices.Collect(s.within(anyCharacter)), ""
}

// complement needs the ranges in the order of their starts.
func (s set) complement() (others set) {
	var next rune
	for _, member := range s {
		if member.from > next {
			others = append(others, span{next, member.from - 1})
		}
		next = max(next, member.to+1)
	}
	return append(others, span{next, unicode.MaxRune})
}

// within yields the ranges that are in both sets.
func (s set) within(other set) iter.Seq[span] {
	return func(yield func(span) bool) {
		for _, a := range s {
			for _, b := range other {
				both := span{max(a.from, b.from), min(a.to, b.to)}
				if both.from <= both.to && !yield(both) {
					return
				}
			}
		}
	}
}
