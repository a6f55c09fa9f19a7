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
