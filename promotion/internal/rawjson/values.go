package rawjson

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// These readers are for text that WellFormed has passed. Each reports false for
// a value of another shape, and leaves the cursor near the fault.

const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// ReadObject calls member at each value. It refuses a repeated name, and a missing required one.
// Member must refuse names that it does not know, which keeps the list of those seen short.
func (c *Cursor) ReadObject(member func(name string) bool, required ...string) bool {
	if !c.token('{') {
		return false
	}
	var seen []string
	for !c.token('}') {
		var name string
		if c.token(','); !c.ReadString(&name) || slices.Contains(seen, name) || !c.token(':') || !member(name) {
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
		if c.token(','); !item() {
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
	var value strings.Builder
	for {
		plain := bytes.IndexAny(c.text[c.at:], `"\`)
		value.Write(c.text[c.at : c.at+plain])
		if c.at += plain; c.take(`"`) {
			*dst = value.String()
			return true
		}
		r, ok := c.readEscape()
		if !ok {
			return false
		}
		value.WriteRune(r)
	}
}

// readEscape refuses half a surrogate pair.
func (c *Cursor) readEscape() (rune, bool) {
	first := c.readUnit()
	if !utf16.IsSurrogate(first) {
		return first, true
	}
	if c.text[c.at] != '\\' {
		return 0, false
	}
	r := utf16.DecodeRune(first, c.readUnit())
	return r, r != utf8.RuneError
}

// readUnit reads one escape, from its backslash, as a UTF-16 code unit.
func (c *Cursor) readUnit() rune {
	c.at += 2
	if i := strings.IndexByte(escapeLetters, c.text[c.at-1]); i >= 0 {
		return rune(escapedBytes[i])
	}
	c.at += 4
	unit, _ := strconv.ParseUint(string(c.text[c.at-4:c.at]), 16, 16)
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
