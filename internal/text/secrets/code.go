package secrets

import (
	"bytes"
	"regexp"
)

var (
	identifierChar = setOf(alphanumerics + "_")
	referenceChar  = setOf(lowerCase + upperCase + "_.")
	expressionChar = setOf(alphanumerics + `_$@.,;:?!&*|+-=/\<>()[]{}`)
	bracket        = setOf("([{")

	// After one of these words a name is being declared, so what is not in quotes is no literal.
	declaringWords = vocabulary("const let var val type final auto my our mut def func function fn")
	// In code, these are not the names of anything.
	keywords = vocabulary("function undefined nullable optional readonly abstract unknown")
)

// isExpression reports what yields a secret, or is its type, in any common language: a call, an index, a field,
// a qualified or generic name, or a variable with a sigil.
func isExpression(value []byte) bool {
	if !expressionChar.all(value) {
		return false
	}
	name := bytes.TrimLeft(value, `&*!@$(:+\`)
	head := identifierChar.skip(name, 0)
	rest := name[head:]
	switch {
	case head == 0 || digit[name[0]]:
		return false
	case len(rest) == 0:
		return len(name) < len(value) && isPhrase(name) && !digit.some(name)
	case isPlainCall(name):
		return true
	case referenceChar.all(name):
		return !consonant.hasRun(name, 8)
	}
	joined := hasPrefix(rest, "(", "[", "{", "<", "?.", "!.", "&.", "::", "->", `\`, "|", "++") ||
		rest[0] == '.' && len(rest) > 1
	return joined && readsAsNames(name)
}

// isPlainCall reports a call such as X25519(a, b), whose name need not be a word.
func isPlainCall(value []byte) bool {
	end := dottedChar.skip(value, 0)
	callee, arguments := value[:end], value[end:]
	if !bracket.at(value, end) || bytes.ContainsAny(arguments, "$@!*;?") {
		return false
	}
	return readsAsNames(callee) || !mixesCasesAndDigits(value) && len(callee) > 2
}

// isNumber reports a constant in hexadecimal that is too short for a key, or has the length of a public address.
func isNumber(value []byte) bool {
	value = bytes.TrimPrefix(value, []byte("-"))
	digits, isHex := bytes.CutPrefix(value, []byte("0x"))
	return isHex && (len(digits) <= 16 || len(digits) == 40)
}

// betweenLiterals reports the code after a string that ends in an operator, whose closing quote looked like an
// opening one.
func betweenLiterals(value []byte) bool {
	if hasPrefix(value, ",", ")", "+", ".") {
		rest := bytes.Trim(value, ",)+. ")
		return blank.at(value, 1) || isExpression(rest) || isPhrase(rest)
	}
	return blank[value[0]]
}

// isSized reports a name with a size or an encoding inside it, such as Uint8Array.
func isSized(name []byte) bool {
	for start, end := range digit.runs(name, 1) {
		if end == len(name) || end-start == 1 && name[start] != '8' || !technicalNumbers[string(name[start:end])] {
			return false
		}
	}
	return true
}

var cmdlet = regexp.MustCompile(`^(Get|New|Read|Invoke|Import|ConvertTo|ConvertFrom)-[A-Z][A-Za-z]+$`)

// isCmdlet reports a command of PowerShell.
func isCmdlet(value []byte) bool { return cmdlet.Match(value) }
