package exactjson

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strings"
)

// Each function here returns the length of what text starts with, or 0 unless
// that is valid JSON which encoding/json would copy unchanged.

// maxDepth is deeper than any of our formats.
const maxDepth = 16

// plain marks the bytes that stand for themselves in a string.
var plain = func() (is [256]bool) {
	for c := ' '; c <= '~'; c++ {
		is[c] = !strings.ContainsRune(`"\<>&`, c)
	}
	return is
}()

func has(text []byte, at int, c byte) bool { return at < len(text) && text[at] == c }

func plainEnd(text []byte, at int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		// A top bit ends up set in the first byte that is under a space, over ~, " or &, < or >, or a backslash.
		x := binary.LittleEndian.Uint64(text[at:])
		odd := x | (x - ones*' ') | (x + ones) | ((x | ones*4) ^ ones*'&' - ones) | ((x | ones*2) ^ ones*'>' - ones) | (x ^ ones*'\\' - ones)
		if odd &= tops; odd != 0 {
			return at + bits.TrailingZeros64(odd)/8
		}
	}
	for at < len(text) && plain[text[at]] {
		at++
	}
	return at
}

// plainLength is for a string of plain bytes alone.
func plainLength(text []byte) int {
	if has(text, 0, '"') {
		if end := plainEnd(text, 1); has(text, end, '"') {
			return end + 1
		}
	}
	return 0
}

func stringLength(text []byte) int {
	if !has(text, 0, '"') {
		return 0
	}
	for at := plainEnd(text, 1); at < len(text); at = plainEnd(text, at) {
		switch rest := text[at:]; {
		case rest[0] == '"':
			return at + 1
		case rest[0] >= 0x80 && !bytes.HasPrefix(rest, []byte("\u2028")) && !bytes.HasPrefix(rest, []byte("\u2029")):
			at++
		case rest[0] != '\\' || len(rest) < 2:
			return 0
		case strings.IndexByte(`"\/bfnrt`, rest[1]) >= 0:
			at += 2
		case rest[1] == 'u' && len(rest) >= 6 && len(bytes.TrimLeft(rest[2:6], "0123456789abcdef")) == 0:
			at += 6
		default:
			return 0
		}
	}
	return 0
}

// literalLength is for a number, true, false or null.
func literalLength(text []byte) (n int) {
	digits := true
	for ; n < len(text) && text[n] != ',' && text[n] != '}' && text[n] != ']'; n++ {
		if c := text[n]; c <= ' ' || c == '"' || c == '{' || c == '[' {
			return 0
		} else if c < '0' || c > '9' {
			digits = false
		}
	}
	if n > 0 && digits && text[0] != '0' || json.Valid(text[:n]) {
		return n
	}
	return 0
}

func valueLength(text []byte, depth int) int {
	switch {
	case len(text) == 0 || depth > maxDepth:
		return 0
	case text[0] == '"':
		return stringLength(text)
	case text[0] == '[':
		return listLength(text, '[', ']', func(item []byte) int { return valueLength(item, depth+1) })
	case text[0] == '{':
		return listLength(text, '{', '}', func(member []byte) int {
			if name := stringLength(member); name > 0 && has(member, name, ':') {
				if value := valueLength(member[name+1:], depth+1); value > 0 {
					return name + 1 + value
				}
			}
			return 0
		})
	}
	return literalLength(text)
}

func listLength(text []byte, open, end byte, itemLength func([]byte) int) int {
	if !has(text, 0, open) {
		return 0
	}
	if has(text, 1, end) {
		return 2
	}
	for at := 1; ; at++ {
		n := itemLength(text[at:])
		if at += n; n > 0 && has(text, at, end) {
			return at + 1
		} else if n == 0 || !has(text, at, ',') {
			return 0
		}
	}
}
