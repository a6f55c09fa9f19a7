// Package rawjson reads JSON text exactly as it was written. The standard library's reader cannot serve: it limits
// depth, folds the case of names, and hides repeated names and lone surrogates.
package rawjson

import (
	"bytes"
	"strings"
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
