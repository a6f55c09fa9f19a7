package secrets

import (
	"bytes"
	"regexp"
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
	chosenKeys    = vocabulary("secret signing encryption master")
	// These tokens mark a place in a list or a text, and open nothing.
	plainTokens = vocabulary(`page next continuation pagination progress design color colour theme spacing max sync
		cancellation idempotency eos bos pad unk unexpected`)
)

// nameSort is what a name says of its value.
type nameSort int

const (
	plainName    nameSort = iota
	issuedName            // a machine made its value, so that is never words
	secretName            // a person may have chosen its value
	passwordName          // its value may even have spaces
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
		if at < done || !letter.at(text, nameEnd-1) || !hasPrefix(text[nameEnd:], " ") ||
			hasPrefix(text[nameEnd:], " -") {
			continue
		}
		if start, end := assigned(text, nameEnd, nameEnd); end > start && !isWord(text[start:end]) {
			found("assigned-secret", start, end)
			done = end
		}
	}
}

// assignment is a name that is for a secret, and what is given to it.
type assignment struct {
	sort     nameSort
	name     []byte
	previous string // the word before the name
	operator []byte // with the blanks around it
	quoted   bool
	value    []byte
	after    []byte // the rest of the text, past any closing quote
}

// assigned returns the range of the secret after the operator at op, or an empty one.
func assigned(text []byte, nameEnd, op int) (start, end int) {
	before := text[max(0, nameEnd-mostName):nameEnd]
	nameStart := nameChar.skipBack(before, len(before))
	previousEnd := blank.skipBack(before, nameStart)
	a := assignment{name: before[nameStart:]}
	a.previous = strings.ToLower(string(before[letter.skipBack(before, previousEnd):previousEnd]))
	a.sort = sortOf(words(a.name), a.previous)
	if a.sort == plainName || hasPrefix(text[op:], "==", "::", "=~") {
		return 0, 0
	}
	start = valueStart(text, op)
	a.operator = text[nameEnd:start]
	start, closing := openValue(text, start)
	if a.sort == authorization {
		if !hasPrefix(text[start:], "Basic ", "basic ", "Token ", "token ") {
			return 0, 0
		}
		start, closing = blank.skip(text, start+len("Basic ")), nil
	}
	end = valueEnd(text[:min(len(text), start+mostJudged)], start, closing)
	a.quoted, a.value, a.after = closing != nil, text[start:end], bytes.TrimPrefix(text[end:], closing)
	if !a.givesSecret() {
		return 0, 0
	}
	return start, valueEnd(text, start, closing)
}

// annotation is a type between a name's colon and the literal that it is given.
var annotation = regexp.MustCompile(`^: ?[A-Za-z&][\w .\[\]<>|?&]{0,40}? = ["']`)

// valueStart steps over an operator, and the blanks and any type after it.
func valueStart(text []byte, op int) int {
	start := op + 1
	var typed []byte
	if near := text[op:min(len(text), op+mostName)]; bytes.Contains(near, []byte(" = ")) {
		typed = annotation.Find(near)
	}
	switch {
	case typed != nil && !digit.hasRun(typed, 3) && !mixesCasesAndDigits(typed):
		return op + len(typed) - 1
	case hasPrefix(text[op:], ":=", "=>"):
		start++
	case hasPrefix(text[start:], "** "): // a bold label in Markdown
		start += 2
	}
	return blank.skip(text, start)
}

// givesSecret judges the value. The name only says how much it takes.
func (a assignment) givesSecret() bool {
	switch {
	case utf8.RuneCount(a.value) < leastValue, isPlaceholder(a.value), isLocator(a.value), isNumber(a.value):
		return false
	case a.sort != passwordName && isCut(a.value, a.after, leastWhole):
		return false
	case (a.sort == issuedName || a.sort == authorization) && isPhrase(a.value):
		return false
	case a.isProse():
		return false
	case a.quoted && bytes.HasSuffix(a.value, []byte(")")) && isExpression(a.value): // code in Markdown
		return false
	case a.quoted:
		return !betweenLiterals(a.value) && (a.sort == passwordName || !blank.some(a.value))
	}
	return a.isDottedPassword() || !isExpression(a.value) && !a.isVariable() && !isCmdlet(a.value)
}

var dottedPassword = regexp.MustCompile(`^[A-Z][a-z]+(\.[A-Za-z][a-z]*)+\.?[0-9]+$`)

// isDottedPassword reports words with dots between and a number at the end, which would pass for a qualified name.
func (a assignment) isDottedPassword() bool {
	return a.sort == passwordName && dottedPassword.Match(a.value) && !mentionsSecret(a.value)
}

// isProse reports a label, and the first word of what is said about it.
func (a assignment) isProse() bool {
	if !bytes.Contains(a.operator, []byte(":")) {
		return false
	}
	next := blank.skip(a.after, 0)
	goesOn := next > 0 && letter.at(a.after, next)
	switch {
	case isUnspacedProse(a.value):
		return true
	case a.quoted: // the name of something, in a sentence
		return goesOn && isPhrase(a.value) && !digit.some(a.value) && !bytes.ContainsAny(a.value, "- ")
	case isWord(bytes.Trim(a.value, "*_")):
		return sentenceChar.at(a.after, next) || a.sort != passwordName && upper[a.value[0]] ||
			a.previous != "" && letter.all(a.name)
	}
	return goesOn && isPhrase(a.value) && !digit.hasRun(a.value, 2)
}

// isVariable reports a value without quotes that is the name of a variable or a type, as far as its line shows.
func (a assignment) isVariable() bool {
	if !identifierChar.all(a.value) || digit[a.value[0]] {
		return false
	}
	spaced := blank.some(a.operator)
	next := a.after[blank.skip(a.after, 0):]
	inCode := declaringWords[a.previous] && spaced || hasPrefix(a.name, "self.", "this.") ||
		bytes.Contains(a.operator, []byte(":=")) || bytes.Contains(a.operator, []byte("=>")) ||
		hasPrefix(next, ",", ")", "}", "+ ", "| ", "||", "??", "? ", "= ", "if ", "or ", "as ") ||
		spaced && hasPrefix(next, ";", "{", "(")
	named := !digit.some(a.value) && (lower[a.value[0]] || a.value[0] == '_') && mentionsSecret(a.value)
	switch {
	case named, keywords[string(a.value)]:
		return true
	case a.sort == issuedName:
		return mentionsSecret(a.value) && readsAsNames(a.value) && spaced || inCode && readsAsNames(a.value)
	}
	return inCode && readsAsNames(a.value) && (!digit.some(a.value) || mentionsSecret(a.value) &&
		lower[a.value[0]] || isSized(a.value))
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
	case last == "secret" && compound && previous == "existing": // in Helm's charts, the name of one
		return plainName
	case strings.HasSuffix(last, "secret"), last == "secretkey", last == "key" && chosenKeys[previous]:
		return secretName
	case strings.HasSuffix(last, "token") && !plainTokens[previous], last == "credential", last == "credentials",
		last == "key" && keyOwners[previous], strings.HasSuffix(last, "key") &&
			keyOwners[strings.TrimSuffix(last, "key")]:
		return issuedName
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
	case hasPrefix(text[i:], `b"`, `b'`, `r"`, `r'`):
		return i + 2, text[i+1 : i+2]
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
