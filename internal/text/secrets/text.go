package secrets

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// set is a class of bytes.
type set [256]bool

func setOf(members string) *set {
	s := new(set)
	for _, c := range []byte(members) {
		s[c] = true
	}
	return s
}

const (
	lowerCase     = "abcdefghijklmnopqrstuvwxyz"
	upperCase     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	decimal       = "0123456789"
	alphanumerics = lowerCase + upperCase + decimal
)

var (
	lower        = setOf(lowerCase)
	upper        = setOf(upperCase)
	digit        = setOf(decimal)
	letter       = setOf(lowerCase + upperCase)
	alphanumeric = setOf(alphanumerics)
	base64Char   = setOf(alphanumerics + "+/=")
	blank        = setOf(" \t")
)

// at reports false outside the text.
func (s *set) at(text []byte, i int) bool { return 0 <= i && i < len(text) && s[text[i]] }

// skip returns the end of the run of members that starts at i.
func (s *set) skip(text []byte, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// skipBack returns the start of the run of members that ends at i.
func (s *set) skipBack(text []byte, i int) int {
	for i > 0 && s[text[i-1]] {
		i--
	}
	return i
}

func (s *set) all(text []byte) bool { return s.skip(text, 0) == len(text) }

func (s *set) some(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return s[c] })
}

// runs yields the start and end of each run of at least so many members.
func (s *set) runs(text []byte, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(text); {
			end := s.skip(text, start)
			if end-start >= least && !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

func (s *set) hasRun(text []byte, least int) bool {
	for range s.runs(text, least) {
		return true
	}
	return false
}

// occurrences yields the offset of each needle in text.
func occurrences(text []byte, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(needle) {
			i := bytes.Index(text[from:], []byte(needle))
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// startsWord takes an escape, such as \n or %3D, for the gap that it stands for.
func startsWord(text []byte, i int) bool {
	return !alphanumeric.at(text, i-1) || i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%'
}

func mixesCasesAndDigits(text []byte) bool {
	return lower.some(text) && upper.some(text) && digit.some(text)
}

func hasPrefix(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return len(text) >= len(p) && string(text[:len(p)]) == p })
}

// words splits a name at punctuation and at camelCase humps, into lower case.
func words(name []byte) (found []string) {
	for start, end := range alphanumeric.runs(name, 1) {
		for i := start + 1; i <= end; i++ {
			if i == end || upper[name[i]] && lower[name[i-1]] {
				found, start = append(found, strings.ToLower(string(name[start:i]))), i
			}
		}
	}
	return found
}

func vocabulary(list string) map[string]bool {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		known[word] = true
	}
	return known
}
