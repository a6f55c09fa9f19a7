// Package jsonsize measures JSON before it is decoded. A limit on its bytes does not
// bound that work: the three bytes "{}," can become a struct of hundreds.
package jsonsize

import "bytes"

// MaxList is the most items in one list of a request, an export, a receipt or an import.
// It has room for the largest write: 100,000 entries with three pieces of content each.
const MaxList = 300_000

// maxDepth is where encoding/json refuses a text, before it has decoded any of it.
const maxDepth = 10_000

// Size counts an empty array or object as having one item.
type Size struct {
	Items   int // of all arrays and objects together
	Longest int // the items of the array or object that has most
	Records int // objects that are in no other object, such as those of JSON lines or of one array
}

// Of measures a text, which need not be valid, in a bounded amount of memory.
func Of(text []byte) (size Size) {
	var open []int // the items so far at each depth
	objects := 0   // how many of those are objects
	for i := 0; i < len(text) && len(open) <= maxDepth; i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
		case '{':
			if objects == 0 {
				size.Records++
			}
			objects++
			fallthrough
		case '[':
			open = append(open, 0)
			fallthrough
		case ',':
			if last := len(open) - 1; last >= 0 {
				open[last]++
				size.Items, size.Longest = size.Items+1, max(size.Longest, open[last])
			}
		case '}':
			objects--
			fallthrough
		case ']':
			open = open[:max(0, len(open)-1)]
		}
	}
	return size
}

// Fits reports whether no list in text has over MaxList items.
func Fits(text []byte) bool { return len(text) <= MaxList || Of(text).Longest <= MaxList }

// endOfString returns the place of the quote that closes the one at start.
func endOfString(text []byte, start int) int {
	for at := start; ; {
		next := bytes.IndexByte(text[at+1:], '"')
		if next < 0 {
			return len(text)
		}
		at += 1 + next
		if backslashes := at - len(bytes.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}
