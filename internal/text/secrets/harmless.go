package secrets

import (
	"bytes"
	"slices"
	"strings"
)

// leastWhole is the length from which a token before an ellipsis is taken to be all there.
const leastWhole = 32

var (
	maskChar     = setOf("xX*._-#•…")
	variableChar = setOf(upperCase + decimal + "_")

	secretWords = vocabulary(`key keys apikey token tokens secret secrets password passwords passwd passphrase
		credential credentials`)
	// Among other words, one of these makes a value a stand-in for a secret.
	standInWords = vocabulary(`your placeholder redacted changeme replaceme replace example sample dummy fake mock
		todo test testing insert here`)
	// A value that has only such words, secret words and stand-ins is a sample, or a well-known default.
	fillerWords = vocabulary(`my the some any new old not no real valid invalid wrong bad good change me it this
		pass pwd pw user name admin root guest dev local demo db app api access auth bearer client server refresh value
		string foo bar baz abc xyz postgres mysql mongo redis minio rabbitmq`)
	// A value with one of these words describes a secret.
	stateWords = vocabulary(`required optional undefined disabled enabled provided configured excluded filtered
		withheld scrubbed censored obfuscated encrypted generated accepted rejected mismatch incorrect malformed unchanged
		unavailable unauthorized forbidden refreshed hashed hidden masked stored origin must should cannot please enter
		change generate random config string characters argon bcrypt scrypt pbkdf`)
	fileExtensions = vocabulary(`txt json yaml yml toml ini cfg conf env xml csv properties pem key der crt p12 pfx ppk
		jks gpg asc enc md js ts py go sh`)
)

// isMasked reports a value that was blanked out or overwritten, perhaps after a short prefix, or in its middle.
func isMasked(value []byte) bool {
	shown := maskChar.skipBack(value, len(value))
	if shown == 0 || len(value)-shown >= max(3, shown) || len(bytes.Trim(value, string(value[:1]))) == 0 {
		return true
	}
	for _, gap := range []string{"***", "...", "…", "xxxxxx", "XXXXXX", "EXAMPLE"} {
		if bytes.Contains(value, []byte(gap)) {
			return true
		}
	}
	return false
}

// isCut reports a token of which the text shows only the start: it is shorter than a whole one, and dots follow.
func isCut(token, after []byte, whole int) bool {
	if hasPrefix(token, "eyJ") { // a JSON Web Token opens nothing without its third part
		whole = len(token) + 1
		if bytes.Count(token, []byte(".")) >= 2 {
			whole = bytes.LastIndexByte(token, '.') + leastWhole
		}
	}
	return len(token) < whole && hasPrefix(after, "..", "…", "***", "[...]", "<...>")
}

// isPlaceholder reports a value that only stands where a secret would.
func isPlaceholder(value []byte) bool {
	switch {
	case hasPrefix(value, "${", "$(", "{{", "%(", "%s", "%v", "#{", "<%", "$env:", "&lt;", "&#", "[]", `\(`), isMasked(value):
		return true
	case value[0] == '$' || value[0] == '%':
		name := bytes.Trim(value, "$%")
		oneCase := tokenChar.all(name) && (!lower.some(name) || !upper.some(name) && isPhrase(name))
		return referenceChar.all(name) || oneCase || isExpression(value)
	case value[0] == '<' || bracket[value[0]]:
		return !mixesCasesAndDigits(value) || readsAsNames(value)
	case variableChar.all(value) && bytes.IndexByte(value, '_') >= 0 && (!digit.some(value) || readsAsNames(value)):
		return true
	}
	return isSample(value) || hasTemplate(value) || isBlankedOut(value)
}

// isBlankedOut reports a vendor's prefix with xxx in the place of the rest, such as sk_test_xxx.
func isBlankedOut(value []byte) bool {
	prefix := bytes.TrimRight(value, "xX")
	if len(value)-len(prefix) < 3 || len(prefix) == 0 || !joiner[prefix[len(prefix)-1]] {
		return false
	}
	return tokenChar.all(prefix) && !alphanumeric.hasRun(prefix, leastValue)
}

// hasTemplate reports words followed by a gap to fill in, such as sk-<your key> or prefix-${SUFFIX}.
func hasTemplate(value []byte) bool {
	start := tokenChar.skip(value, 0)
	gap := value[start:]
	opens := hasPrefix(gap, "${", "{{") || start > 0 && joiner[value[start-1]] && hasPrefix(gap, "<", "{", "[")
	return opens && !alphanumeric.hasRun(value[:start], leastValue) && readsAsNames(gap)
}

// isSample reports words that speak of a secret, or say that this is none.
func isSample(value []byte) bool {
	var spoken []string
	numbers, odd := 0, 0
	for piece := range pieces(value) {
		switch {
		case digit[piece[0]]:
			numbers += len(piece)
		case !isSpelled(piece):
			odd += len(piece)
		default:
			spoken = append(spoken, strings.ToLower(string(piece)))
		}
	}
	isStock := func(word string) bool { return isMadeOf(word, secretWords, standInWords, fillerWords) }
	standsIn := func(word string) bool {
		return standInWords[word] || isStock(word) && !isMadeOf(word, secretWords, fillerWords)
	}
	describes := func(word string) bool { return stateWords[word] || secretWords[word] }
	switch {
	case len(spoken) == 0 || odd > 2:
		return false
	case blank.some(value): // which may be a passphrase
		return slices.ContainsFunc(spoken, describes) || slices.Contains(spoken, "your") ||
			isStock(strings.Join(spoken, ""))
	case slices.ContainsFunc(spoken, standsIn):
		return numbers <= 6
	case numbers > 0: // as in admin123, which people do use
		return isPhrase(value) && slices.ContainsFunc(spoken, func(word string) bool { return stateWords[word] })
	case !isPhrase(bytes.TrimRight(value, "?")):
		return false
	}
	return slices.ContainsFunc(spoken, describes) || isStock(strings.Join(spoken, ""))
}

// isLocator reports a digest, a URL, a path or the name of a file. Other detectors look inside those.
func isLocator(value []byte) bool {
	if hasPrefix(value, "sha256:", "./", "../", "~/", "arn:", "projects/") || bytes.Contains(value, []byte("://")) {
		return true
	}
	dot := bytes.LastIndexByte(value, '.')
	if dot >= 0 && fileExtensions[string(value[dot+1:])] || letter[value[0]] && hasPrefix(value[1:], `:\`) {
		return true
	}
	couldBeBase64 := base64Char.all(value) && mixesCasesAndDigits(value)
	return value[0] == '/' && !couldBeBase64 || bytes.Count(value, []byte("/")) > 1 && readsAsNames(value)
}

func mentionsSecret(text []byte) bool {
	for piece := range pieces(text) {
		if secretWords[strings.ToLower(string(piece))] {
			return true
		}
	}
	return false
}
