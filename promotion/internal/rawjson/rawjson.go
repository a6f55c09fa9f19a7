// Package rawjson reads JSON text exactly as it was written. The standard library's reader cannot serve: it limits
// depth, folds the case of names, and hides repeated names and lone surrogates.
package rawjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Cursor is a place in a JSON text.
type Cursor struct {
	text []byte
	at   int
}

// Over returns a cursor at the start of text.
func Over(text []byte) *Cursor { return &Cursor{text: text} }

// Line is the number of the line that the cursor is on, from 1.
func (c *Cursor) Line() int { return 1 + bytes.Count(c.text[:c.at], []byte("\n")) }

// WellFormed reports whether the text is exactly one RFC 8259 value. It keeps
// its own stack, a byte for each level, so that no depth is too great.
func (c *Cursor) WellFormed() bool {
	var closers []byte
	for {
		switch {
		case c.token('{'):
			if !c.token('}') {
				closers = append(closers, '}')
				if !c.skipName() {
					return false
				}
				continue
			}
		case c.token('['):
			if !c.token(']') {
				closers = append(closers, ']')
				continue
			}
		case !c.skipScalar():
			return false
		}
		for len(closers) > 0 && c.token(closers[len(closers)-1]) {
			closers = closers[:len(closers)-1]
		}
		if len(closers) == 0 {
			c.skipSpace()
			return c.at == len(c.text)
		}
		if !c.token(',') || closers[len(closers)-1] == '}' && !c.skipName() {
			return false
		}
	}
}

// take consumes the next byte if it is one of these.
func (c *Cursor) take(oneOf string) bool {
	if c.at < len(c.text) && strings.IndexByte(oneOf, c.text[c.at]) >= 0 {
		c.at++
		return true
	}
	return false
}

// takeAll consumes a run of these bytes, and reports whether there was one.
func (c *Cursor) takeAll(oneOf string) (took bool) {
	for c.take(oneOf) {
		took = true
	}
	return took
}

func (c *Cursor) skipSpace() { c.takeAll(" \t\r\n") }

// token consumes white space, and then b if it is next.
func (c *Cursor) token(b byte) bool {
	c.skipSpace()
	if c.at < len(c.text) && c.text[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *Cursor) skipName() bool { return c.token('"') && c.skipString() && c.token(':') }

func (c *Cursor) skipScalar() bool {
	if c.token('"') {
		return c.skipString()
	}
	for _, literal := range []string{"true", "false", "null"} {
		if end := c.at + len(literal); end <= len(c.text) && string(c.text[c.at:end]) == literal {
			c.at = end
			return true
		}
	}
	return c.skipNumber()
}

func (c *Cursor) skipNumber() bool {
	const digits = "0123456789"
	c.take("-")
	if !c.take("0") && !c.takeAll(digits) || c.take(".") && !c.takeAll(digits) {
		return false
	}
	if c.take("eE") {
		c.take("+-")
		return c.takeAll(digits)
	}
	return true
}

// skipString starts after the opening quote.
func (c *Cursor) skipString() bool {
	for c.at < len(c.text) && c.text[c.at] >= ' ' {
		b := c.text[c.at]
		c.at++
		if b == '"' {
			return true
		}
		if b == '\\' && !c.skipEscape() {
			return false
		}
	}
	return false
}

func (c *Cursor) skipEscape() bool {
	if !c.take("u") {
		return c.take(`"\/bfnrt`)
	}
	for range 4 {
		if !c.take("0123456789abcdefABCDEF") {
			return false
		}
	}
	return true
}

// These readers are for text that WellFormed has passed. Each reports false for
// a value of another shape, and leaves the cursor near the fault.

// ReadObject calls member at each value. It refuses a repeated name, and a missing required one.
// Member must refuse names that it does not know, which keeps the list of those seen short.
func (c *Cursor) ReadObject(member func(name string) bool, required ...string) bool {
	if !c.token('{') {
		return false
	}
	var seen []string
	for !c.token('}') {
		var name string
		c.token(',')
		if !c.ReadString(&name) || slices.Contains(seen, name) || !c.token(':') || !member(name) {
			return false
		}
		seen = append(seen, name)
	}
	return !slices.ContainsFunc(required, func(name string) bool { return !slices.Contains(seen, name) })
}

// ReadStrings reads an object of exactly these members, all strings, into the matching places.
func (c *Cursor) ReadStrings(names []string, places ...*string) bool {
	return c.ReadObject(func(name string) bool {
		i := slices.Index(names, name)
		return i >= 0 && c.ReadString(places[i])
	}, names...)
}

// ReadArray calls item at each element.
func (c *Cursor) ReadArray(item func() bool) bool {
	if !c.token('[') {
		return false
	}
	for !c.token(']') {
		c.token(',')
		if !item() {
			return false
		}
	}
	return true
}

// ReadString reads a string of whole Unicode characters.
func (c *Cursor) ReadString(dst *string) bool {
	if !c.token('"') {
		return false
	}
	start := c.at - 1
	c.skipString()
	quoted := c.text[start:c.at]
	if bytes.IndexByte(quoted, '\\') < 0 {
		*dst = string(quoted[1 : len(quoted)-1])
		return true
	}
	return !HasLoneSurrogate(string(quoted)) && json.Unmarshal(quoted, dst) == nil
}

// HasLoneSurrogate reports what encoding/json would quietly repair.
// It needs valid JSON, in which every backslash starts a whole escape.
func HasLoneSurrogate(text string) bool {
	for {
		_, escape, found := strings.Cut(text, `\`)
		if !found {
			return false
		}
		text = escape[1:]
		if escape[0] != 'u' || !utf16.IsSurrogate(codeUnit(text)) {
			continue
		}
		low, paired := strings.CutPrefix(text[4:], `\u`)
		if !paired || utf16.DecodeRune(codeUnit(text), codeUnit(low)) == unicode.ReplacementChar {
			return true
		}
		text = low
	}
}

func codeUnit(digits string) rune {
	unit, _ := strconv.ParseUint(digits[:4], 16, 16)
	return rune(unit)
}

// ReadUint reads a whole number, written in digits alone.
func (c *Cursor) ReadUint(dst *uint64) bool {
	c.skipSpace()
	start := c.at
	c.skipNumber()
	n, err := strconv.ParseUint(string(c.text[start:c.at]), 10, 64)
	*dst = n
	return err == nil
}

// ReadHex reads a string as DecodeHex does.
func (c *Cursor) ReadHex(dst []byte) bool {
	var digits string
	return c.ReadString(&digits) && DecodeHex(dst, digits)
}

// DecodeHex fills dst exactly, from lower-case digits only.
func DecodeHex(dst []byte, digits string) bool {
	if len(digits) != 2*len(dst) || strings.ToLower(digits) != digits {
		return false
	}
	_, err := hex.Decode(dst, []byte(digits))
	return err == nil
}

// IsDigest reports whether a text is exactly the 64 lower-case digits of a SHA-256.
func IsDigest(digits string) bool { return DecodeHex(make([]byte, sha256.Size), digits) }
