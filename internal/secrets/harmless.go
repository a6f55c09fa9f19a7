package secrets

import (
	"bytes"
	"slices"
	"unicode"
)

var (
	maskChar      = setOf("xX*._-#•…")
	variableChar  = setOf(upperCase + "_")
	referenceChar = setOf(lowerCase + upperCase + "_.")
	bracket       = setOf("([{")

	secretWords = vocabulary("key keys apikey token tokens secret secrets password passwords passwd passphrase credential credentials")
	// A value that has one of these words stands in for a secret.
	standInWords = vocabulary("your placeholder redacted changeme replaceme example dummy todo")
	// A value that is one of these words describes a secret.
	stateWords = vocabulary(`password pass passwd pwd secret token required optional undefined disabled provided
		configured excluded filtered withheld scrubbed censored obfuscated encrypted generated accepted rejected
		mismatch incorrect malformed unchanged unavailable unauthorized forbidden refreshed change-me change_me
		replace-me replace_me same-origin`)
)

// isMasked reports a value that was blanked out, perhaps after a short prefix.
func isMasked(value []byte) bool {
	shown := maskChar.skipBack(value, len(value))
	return shown == 0 || len(value)-shown >= max(3, shown) || bytes.Contains(value, []byte("***")) || bytes.Contains(value, []byte("..."))
}

// isPlaceholder reports a value that only stands where a secret would.
func isPlaceholder(value []byte) bool {
	switch {
	case isMasked(value), stateWords[string(bytes.ToLower(value))],
		hasPrefix(value, "${", "$(", "{{", "%(", "%s", "%v", "#{", "<%", "$env:"):
		return true
	case value[0] == '$' || value[0] == '%':
		name := bytes.Trim(value, "$%")
		return referenceChar.all(name) || tokenChar.all(name) && !lower.some(name)
	case value[0] == '<' || bracket[value[0]]:
		return !mixesCasesAndDigits(value)
	case digit.some(value):
		return false
	}
	isVariable := variableChar.all(value) && bytes.IndexByte(value, '_') >= 0
	return isVariable || slices.ContainsFunc(words(value), func(word string) bool { return standInWords[word] })
}

// isLocator reports a digest, a URL or a path. Other detectors look inside those.
func isLocator(value []byte) bool {
	if hasPrefix(value, "sha256:", "./", "../", "~/") || bytes.Contains(value, []byte("://")) {
		return true
	}
	couldBeBase64 := base64Char.all(value) && mixesCasesAndDigits(value)
	return value[0] == '/' && !couldBeBase64
}

// isCode reports an expression that yields a secret: a call, a field or a variable named for one.
func isCode(value []byte) bool {
	value = bytes.TrimLeft(value, "&*")
	if end := dottedChar.skip(value, 0); letter.at(value, 0) && bracket.at(value, end) {
		callee := value[:end]
		return lower.hasRun(callee, 4) || !mixesCasesAndDigits(callee) && !mixesCasesAndDigits(value[end:])
	}
	if len(value) == 0 || !referenceChar.all(value) {
		return false
	}
	return bytes.IndexByte(value, '.') >= 0 || lower[value[0]] && mentionsSecret(value)
}

// betweenLiterals reports the code after a string that ends in an operator, whose closing quote looked like an opening one.
func betweenLiterals(value []byte) bool {
	return hasPrefix(value, ", ", " +") || value[0] == '+' && isCode(bytes.Trim(value, "+ )"))
}

func mentionsSecret(text []byte) bool {
	return slices.ContainsFunc(words(text), func(word string) bool { return secretWords[word] })
}

// isWord reports what could be a word of a sentence, in any script.
func isWord(value []byte) bool {
	for i, r := range string(value) {
		if r != '-' && !unicode.IsLetter(r) || i > 0 && unicode.IsUpper(r) {
			return false
		}
	}
	return !lower.hasRun(value, 17)
}
