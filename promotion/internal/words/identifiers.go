package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// part is a piece of an identifier, such as max in job.maxAge. A plain word is its own only part.
type part struct {
	text       string
	start, end int // in the identifier, with the v of a version
}

// isVersion reports whether it is numbers with dots between, as no other part has a dot.
func (p part) isVersion() bool { return strings.Contains(p.text, ".") }

// split cuts a word at its punctuation, at its humps and around a version. It gives at least one part.
func split(word string) (parts []part) {
	start := 0
	cut := func(end, next int) {
		if end > start {
			parts = append(parts, part{word[start:end], start, end})
		}
		start = next
	}
	var previous rune
	for at, r := range word {
		after := at + utf8.RuneLen(r)
		switch {
		case at < start: // within a version
		case r == ',' && isDigit(previous): // within a number
		case isEdge(r):
			cut(at, after)
		case isDigit(r) && !isDigit(previous) && versionLength(word[at:]) > 0:
			end := at + versionLength(word[at:])
			if !strings.EqualFold(word[start:at], "v") {
				cut(at, at)
			}
			parts = append(parts, part{word[at:end], start, end})
			start = end
		case isHump(previous, r, word[after:]):
			cut(at, at)
		}
		previous = r
	}
	cut(len(word), len(word))
	return parts
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// versionLength returns the length of the version, such as 18.17.1, that a text starts with, or else 0.
func versionLength(text string) (length int) {
	rest := strings.TrimLeftFunc(text, isDigit)
	for len(rest) > 1 && rest[0] == '.' && isDigit(rune(rest[1])) {
		rest = strings.TrimLeftFunc(rest[1:], isDigit)
		length = len(text) - len(rest)
	}
	return length
}

// isHump reports whether a part starts at r, as at H and R in parseHTTPReply. None does within URLs.
func isHump(previous, r rune, rest string) bool {
	if !unicode.IsUpper(r) {
		return false
	}
	next, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	plural := next == 's' && !unicode.IsLower(second)
	return unicode.IsLower(previous) || unicode.IsLower(next) && !plural
}

// isPlain reports whether a word is neither an identifier nor a version.
func isPlain(parts []part) bool { return len(parts) == 1 && !parts[0].isVersion() }

// exact returns the term of one spelling of an identifier, in any letter case.
func exact(spelling string) string { return shorten("=" + foldCase(spelling)) }

// joined returns the term of a run of parts, which is the same however they were put together.
func joined(parts []part) string {
	var run strings.Builder
	for i, p := range parts {
		if i > 0 && isDigit(rune(p.text[0])) && isDigit(rune(run.String()[run.Len()-1])) {
			run.WriteByte('-') // or 1-2 would be 12
		}
		run.WriteString(singular(p.text))
	}
	return termOf(run.String())
}

// series returns the shorter versions that one belongs to: 18.17 for 18.17.1, but not 18.
func series(version string) (shorter []string) {
	const most = 4
	numbers := strings.SplitN(version, ".", most+1)
	for n := 2; n < len(numbers); n++ {
		shorter = append(shorter, shorten(strings.Join(numbers[:n], ".")))
	}
	return shorter
}

// fileWord passes on the terms of a word. Those of src/job.maxAge are each part, each two neighbouring parts,
// and the whole, job.maxAge and maxAge, both as they are spelled and in any spelling.
func fileWord(word string, parts []part, add func(term string)) {
	if isPlain(parts) {
		add(termOf(word))
		return
	}
	for i, p := range parts {
		add(termOf(p.text))
		if i > 0 {
			add(joined(parts[i-1 : i+1]))
		}
		if p.isVersion() {
			fileVersion(word, p, add)
		}
	}
	for _, separators := range []string{"", `/\`, `/\.:`} {
		for _, name := range names(word, parts, separators) {
			if !isPlain(name) {
				add(exact(word[name[0].start:name[len(name)-1].end]))
				add(joined(name))
			}
		}
	}
}

// names groups the parts of a word that have none of the separators between them.
func names(word string, parts []part, separators string) (groups [][]part) {
	first := 0
	for i := 1; i < len(parts); i++ {
		if strings.ContainsAny(word[parts[i-1].end:parts[i].start], separators) {
			groups = append(groups, parts[first:i])
			first = i
		}
	}
	return append(groups, parts[first:])
}

// fileVersion also files v18.17.1 under 18 and v18. It does not file 3.14 under 3, nor 10.0.0.1 under 10.
func fileVersion(word string, version part, add func(term string)) {
	add(exact(version.text))
	for _, term := range series(version.text) {
		add(term)
	}
	marked := word[version.start:version.end] != version.text
	if marked || strings.Count(version.text, ".") == 2 {
		major, _, _ := strings.Cut(version.text, ".")
		add(shorten(major))
		add(shorten("v" + major))
	}
}
