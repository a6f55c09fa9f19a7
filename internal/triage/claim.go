package triage

import (
	"strings"
	"unicode"

	"github.com/saipost/saipost/envelope/sailang"
)

const (
	digitChars   = "0123456789"
	segmentChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digitChars
)

// claim is a text in one of the two shapes that a frame can carry: a chain such
// as A>B>C, or a comparison such as A>=5, which has one segment.
type claim struct {
	segments []string
	operator string // empty in a chain
	value    string
}

// parseClaim reports false for any other text, such as prose.
func parseClaim(text string) (claim, bool) {
	left, rest := cutRun(text, segmentChars)
	for _, operator := range [...]string{">=", "<=", "!=", "="} {
		if value, found := strings.CutPrefix(rest, operator); found {
			return claim{[]string{left}, operator, value}, left != "" && value != "" && !strings.ContainsFunc(value, isSpace)
		}
	}
	var chain claim
	for segment := range strings.SplitSeq(text, ">") {
		if !isSegment(segment) {
			return claim{}, false
		}
		chain.segments = append(chain.segments, segment)
	}
	return chain, true
}

func (c claim) String() string { return strings.Join(c.segments, ">") + c.operator + c.value }

// cutRun splits text after the longest start of it that is made of chars.
func cutRun(text, chars string) (run, rest string) {
	rest = strings.TrimLeft(text, chars)
	return text[:len(text)-len(rest)], rest
}

func isSegment(text string) bool { return text != "" && strings.TrimLeft(text, segmentChars) == "" }

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// InWords spells a chain's atoms in lower-case words, as in "data race > test flaky".
// A segment that is no atom stays as it was written, and so does any other claim.
func InWords(p sailang.Profile, text string) string {
	chain, ok := parseClaim(text)
	if !ok || chain.operator != "" {
		return text
	}
	for i, segment := range chain.segments {
		if p.Wire(segment) != "" {
			chain.segments[i] = strings.ToLower(strings.ReplaceAll(segment, "_", " "))
		}
	}
	return strings.Join(chain.segments, " > ")
}
