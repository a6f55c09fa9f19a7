package magpie

import "strings"

// cursor reads JSON text. The standard library's reader cannot serve: it limits
// depth, folds the case of names, and hides repeated names and lone surrogates.
type cursor struct {
	text []byte
	at   int
}

// wellFormed reports whether the text is exactly one RFC 8259 value. It keeps
// its own stack, a byte for each level, so that no depth is too great.
func (c *cursor) wellFormed() bool {
	var closers []byte
	for {
		switch {
		case c.token('{'):
			if !c.token('}') {
				if closers = append(closers, '}'); !c.skipName() {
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
func (c *cursor) take(oneOf string) bool {
	if c.at < len(c.text) && strings.IndexByte(oneOf, c.text[c.at]) >= 0 {
		c.at++
		return true
	}
	return false
}

// takeAll consumes a run of these bytes, and reports whether there was one.
func (c *cursor) takeAll(oneOf string) (took bool) {
	for c.take(oneOf) {
		took = true
	}
	return took
}

func (c *cursor) skipSpace() { c.takeAll(" \t\r\n") }

// token consumes white space, and then b if it is next.
func (c *cursor) token(b byte) bool {
	if c.skipSpace(); c.at < len(c.text) && c.text[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *cursor) skipName() bool { return c.token('"') && c.skipString() && c.token(':') }

func (c *cursor) skipScalar() bool {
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

func (c *cursor) skipNumber() bool {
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
func (c *cursor) skipString() bool {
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

func (c *cursor) skipEscape() bool {
	if !c.take("u") {
		return c.take(escapeLetters)
	}
	for range 4 {
		if !c.take("0123456789abcdefABCDEF") {
			return false
		}
	}
	return true
}
