package exactjson

import (
	"bytes"
	"strings"
)

// Each function here returns the length of what text starts with, or 0 unless that is compact JSON: valid,
// with no space between its tokens, and no character bare that a canonical string would escape.

// maxDepth is how many lists and objects may be inside one another.
const maxDepth = 10_000

func has(text []byte, at int, c byte) bool { return at < len(text) && text[at] == c }

func wordLength(text []byte, word string) int {
	if !bytes.HasPrefix(text, []byte(word)) {
		return 0
	}
	return len(word)
}

func stringLength(text []byte) int {
	if !has(text, 0, '"') {
		return 0
	}
	for at := plainEnd(text, 1); at < len(text); at = plainEnd(text, at) {
		switch rest := text[at:]; {
		case rest[0] == '"':
			return at + 1
		case rest[0] > '~' && wordLength(rest, "\u2028") == 0 && wordLength(rest, "\u2029") == 0:
			at++
		case rest[0] != '\\' || len(rest) < 2:
			return 0
		case strings.IndexByte(shortLetters+"/", rest[1]) >= 0:
			at += 2
		case rest[1] == 'u' && len(rest) >= 6 && len(bytes.TrimLeft(rest[2:6], "0123456789abcdefABCDEF")) == 0:
			at += 6
		default:
			return 0
		}
	}
	return 0
}

// digitsEnd returns 0 if there is no digit at start.
func digitsEnd(text []byte, start int) int {
	at := start
	for at < len(text) && '0' <= text[at] && text[at] <= '9' {
		at++
	}
	if at == start {
		return 0
	}
	return at
}

func numberLength(text []byte) int {
	at := wordLength(text, "-")
	if has(text, at, '0') {
		at++
	} else {
		at = digitsEnd(text, at)
	}
	if at > 0 && has(text, at, '.') {
		at = digitsEnd(text, at+1)
	}
	if at > 0 && (has(text, at, 'e') || has(text, at, 'E')) {
		if has(text, at+1, '+') || has(text, at+1, '-') {
			at++
		}
		at = digitsEnd(text, at+1)
	}
	return at
}

func valueLength(text []byte, depth int) int {
	if len(text) == 0 {
		return 0
	}
	switch text[0] {
	case '"':
		return stringLength(text)
	case '[':
		return listLength(text, '[', ']', depth, func(item []byte) int { return valueLength(item, depth+1) })
	case '{':
		return listLength(text, '{', '}', depth, func(member []byte) int { return memberLength(member, depth+1) })
	case 't':
		return wordLength(text, "true")
	case 'f':
		return wordLength(text, "false")
	case 'n':
		return wordLength(text, null)
	}
	return numberLength(text)
}

func memberLength(text []byte, depth int) int {
	name := stringLength(text)
	if name == 0 || !has(text, name, ':') {
		return 0
	}
	value := valueLength(text[name+1:], depth)
	if value == 0 {
		return 0
	}
	return name + 1 + value
}

func listLength(text []byte, open, end byte, depth int, itemLength func([]byte) int) int {
	if !has(text, 0, open) || depth >= maxDepth {
		return 0
	}
	if has(text, 1, end) {
		return 2
	}
	for at := 1; ; at++ {
		n := itemLength(text[at:])
		at += n
		if n > 0 && has(text, at, end) {
			return at + 1
		}
		if n == 0 || !has(text, at, ',') {
			return 0
		}
	}
}
