package exactjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Each of shortEscaped is written as a backslash and the letter at its place.
const (
	shortEscaped = "\"\\\b\f\n\r\t"
	shortLetters = `"\bfnrt`
)

// asciiEscapes is empty for a character that stands for itself.
var asciiEscapes = func() (escapes [utf8.RuneSelf]string) {
	for c := range escapes {
		if c < ' ' || c == '<' || c == '>' || c == '&' {
			escapes[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	for i, c := range shortEscaped {
		escapes[c] = `\` + shortLetters[i:i+1]
	}
	return escapes
}()

// escapeOf is the one rule of how a character is spelled. It is empty for one that stands for itself.
func escapeOf(r rune) string {
	switch {
	case r < utf8.RuneSelf:
		return asciiEscapes[r]
	case r == '\u2028':
		return `\u2028`
	case r == '\u2029':
		return `\u2029`
	}
	return ""
}

// plainEnd skips the printable ASCII that needs no escape.
func plainEnd(text []byte, at int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		// A top bit ends up set in the first byte that is under a space, over ~, " or &, < or >, or a backslash.
		x := binary.LittleEndian.Uint64(text[at:])
		odd := x | (x - ones*' ') | (x + ones)
		odd |= ((x | ones*4) ^ ones*'&' - ones) | ((x | ones*2) ^ ones*'>' - ones) | (x ^ ones*'\\' - ones)
		if odd&tops != 0 {
			return at + bits.TrailingZeros64(odd&tops)/8
		}
	}
	for at < len(text) && text[at] <= '~' && asciiEscapes[text[at]] == "" {
		at++
	}
	return at
}

func appendQuoted(text, content []byte) []byte {
	text = append(text, '"')
	copied := 0
	for at := plainEnd(content, 0); at < len(content); at = plainEnd(content, at) {
		r, size := utf8.DecodeRune(content[at:])
		escape := escapeOf(r)
		if r == utf8.RuneError && size == 1 {
			escape = `\ufffd` // which unquote refuses, so that the loss is noticed
		}
		if escape != "" {
			text = append(text, content[copied:at]...)
			text = append(text, escape...)
			copied = at + size
		}
		at += size
	}
	text = append(text, content[copied:]...)
	return append(text, '"')
}

// unquote reads the canonical string that text starts with, and returns its length too, or 0.
// The content may be a part of text.
func unquote(text []byte) (content []byte, n int) {
	if !has(text, 0, '"') {
		return nil, 0
	}
	copied := 1
	for at := plainEnd(text, 1); at < len(text); at = plainEnd(text, at) {
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r == '"' && content == nil:
			return text[1:at], at + 1
		case r == '"':
			return append(content, text[copied:at]...), at + 1
		case r == '\\':
			r, size = unescape(text[at:])
			if size == 0 {
				return nil, 0
			}
			content = append(content, text[copied:at]...)
			content = utf8.AppendRune(content, r)
			copied = at + size
		case r == utf8.RuneError && size == 1, escapeOf(r) != "":
			return nil, 0
		}
		at += size
	}
	return nil, 0
}

// unescape reads the escape that text starts with. Its size is 0 unless that is how its character is spelled.
func unescape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if short := strings.IndexByte(shortLetters, text[1]); short >= 0 {
		return rune(shortEscaped[short]), 2
	}
	code, err := strconv.ParseUint(string(text[2:min(6, len(text))]), 16, 16)
	escape := escapeOf(rune(code))
	if err != nil || !bytes.HasPrefix(text, []byte(escape)) {
		return 0, 0
	}
	return rune(code), len(escape)
}

func writeString(text []byte, v reflect.Value) ([]byte, error) {
	return appendQuoted(text, []byte(v.String())), nil
}

func readString(text []byte, v reflect.Value, _ int) int {
	content, n := unquote(text)
	v.SetString(string(content))
	return n
}
