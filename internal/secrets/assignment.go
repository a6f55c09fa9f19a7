package secrets

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	mostName   = 64
	leastValue = 8
	// A value is judged by this many bytes, so that one which is passed over costs little.
	mostJudged = 200
)

var (
	operator     = setOf(":=")
	afterName    = setOf(" \t\"'`\\]*")
	nameChar     = setOf(alphanumerics + "_-.")
	quote        = setOf("\"'`")
	separator    = setOf(",;&")
	sentenceChar = setOf(alphanumerics + ".,(<%")
	nameEnding   = vocabulary("ord swd pwd ase ass ret ken key ial als ion")

	passwordWords = vocabulary("password passwd passphrase pwd pass")
	keyOwners     = vocabulary("api access secret private auth signing encryption master license account app")
	// These tokens mark a place in a list or a text, and open nothing.
	plainTokens = vocabulary("page next continuation pagination sync cancellation idempotency eos bos pad unk unexpected")
)

// nameSort is what a name says of its value.
type nameSort int

const (
	plainName nameSort = iota
	secretName
	passwordName // its value may be words
	authorization
)

func findAssignments(text []byte, found report) {
	for i := 0; i < len(text); i++ {
		if !operator[text[i]] {
			continue
		}
		nameEnd := afterName.skipBack(text, i)
		if nameEnd < 3 || !letter[text[nameEnd-1]] {
			continue
		}
		ending := [3]byte{text[nameEnd-3] | 0x20, text[nameEnd-2] | 0x20, text[nameEnd-1] | 0x20}
		if !nameEnding[string(ending[:])] {
			continue
		}
		if start, end := assigned(text, nameEnd, i); end > start {
			found("assigned-secret", start, end)
			i = end - 1
		}
	}
}

// findFlags finds the value after a flag such as --password.
func findFlags(text []byte, found report) {
	done := 0
	for at := range occurrences(text, " --") {
		nameEnd := nameChar.skip(text[:min(len(text), at+mostName)], at+1)
		if at < done || !letter.at(text, nameEnd-1) || !hasPrefix(text[nameEnd:], " ") || hasPrefix(text[nameEnd:], " -") {
			continue
		}
		if start, end := assigned(text, nameEnd, nameEnd); end > start && !isWord(text[start:end]) {
			found("assigned-secret", start, end)
			done = end
		}
	}
}

// assigned returns the range of the secret after the operator at op, or an empty one.
func assigned(text []byte, nameEnd, op int) (start, end int) {
	before := text[max(0, nameEnd-mostName):nameEnd]
	nameStart := nameChar.skipBack(before, len(before))
	previousEnd := blank.skipBack(before, nameStart)
	previous := before[letter.skipBack(before, previousEnd):previousEnd]
	sort := sortOf(words(before[nameStart:]), strings.ToLower(string(previous)))
	if sort == plainName || hasPrefix(text[op:], "==", "::") {
		return 0, 0
	}
	start = op + 1
	if hasPrefix(text[op:], ":=", "=>") {
		start++
	} else if hasPrefix(text[start:], "** ") { // a bold label in Markdown
		start += 2
	}
	start, closing := openValue(text, blank.skip(text, start))
	if sort == authorization {
		if !hasPrefix(text[start:], "Basic ", "basic ", "Token ", "token ") {
			return 0, 0
		}
		start, closing = blank.skip(text, start+len("Basic ")), nil
	}
	value := text[start:valueEnd(text[:min(len(text), start+mostJudged)], start, closing)]
	if utf8.RuneCount(value) < leastValue || isPlaceholder(value) || isLocator(value) {
		return 0, 0
	}
	if closing == nil {
		after := blank.skip(text, start+len(value))
		inSentence := sentenceChar.at(text, after) || len(previous) > 0 && letter.all(before[nameStart:])
		if isCode(value) || text[op] == ':' && inSentence && isWord(value) {
			return 0, 0
		}
	} else if betweenLiterals(value) || bytes.IndexByte(value, ' ') >= 0 && (sort != passwordName || mentionsSecret(value)) {
		return 0, 0
	}
	return start, valueEnd(text, start, closing)
}

// sortOf goes by the last word, so that token_count and password_file are plain.
// The word before the name counts too, as in "API key".
func sortOf(name []string, previous string) nameSort {
	if slices.Equal(name[max(0, len(name)-2):], []string{"key", "base"}) {
		name = name[:len(name)-1]
	}
	last, compound := name[len(name)-1], len(name) > 1
	if compound {
		previous = name[len(name)-2]
	}
	switch {
	case last == "authorization":
		return authorization
	case last == "pass" && !compound:
		return plainName
	case passwordWords[last] || strings.HasSuffix(last, "password"):
		return passwordName
	case strings.HasSuffix(last, "token") && !plainTokens[previous],
		strings.HasSuffix(last, "secret"), last == "credential", last == "credentials",
		last == "key" && keyOwners[previous], strings.HasSuffix(last, "key") && keyOwners[strings.TrimSuffix(last, "key")]:
		return secretName
	}
	return plainName
}

// openValue steps over an opening quote, which is escaped in JSON inside JSON.
func openValue(text []byte, i int) (start int, closing []byte) {
	switch {
	case quote.at(text, i):
		return i + 1, text[i : i+1]
	case hasPrefix(text[i:], `\"`):
		return i + 2, text[i : i+2]
	}
	return i, nil
}

func valueEnd(text []byte, start int, closing []byte) int {
	i := start
	if closing != nil {
		for ; i < len(text) && text[i] >= ' ' && !bytes.HasPrefix(text[i:], closing); i++ {
			if hasPrefix(text[i:], `\"`, `\\`, `\'`) {
				i++
			}
		}
		return i
	}
	for i < len(text) && !endsBareValue(text, i) {
		i++
	}
	return start + len(bytes.TrimRight(text[start:i], ".,;:)]}"))
}

// endsBareValue stops at a separator only if another assignment follows, since passwords hold them too.
func endsBareValue(text []byte, i int) bool {
	switch c := text[i]; {
	case c == '\\':
		return hasPrefix(text[i:], `\n`, `\r`, `\"`)
	case separator[c]:
		return operator.at(text, nameChar.skip(text, i+1))
	default:
		return c <= ' ' || c == 0x7f || quote[c]
	}
}
