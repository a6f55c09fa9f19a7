package erasure

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Stored bars are made of these hashes and cannot be made again, so nothing in this file may change its results.
// That is why it does not use the terms of recall, which may.

// word is one word of a text, without its letter case.
type word struct {
	hash     uint64
	from, to int // its bytes
	// opens and closes say that it is the first or the last of its line, and ends that it is the last of all.
	opens, closes, ends bool
}

// nextRune reads JSON's escapes too, so that a text is found where it is quoted.
func nextRune(text string) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return utf8.DecodeRuneInString(text)
	}
	if strings.IndexByte("nrt", text[1]) >= 0 {
		return ' ', 2
	}
	if text[1] == 'u' && len(text) >= 6 {
		code, err := strconv.ParseUint(text[2:6], 16, 16)
		if err == nil {
			return rune(code), 6
		}
	}
	return '\\', 1
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// standsAlone is true of the signs that change a meaning, and of the scripts that are written without spaces.
func standsAlone(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '<' || r == '>' || r == '+'
	}
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}

// hashOf is FNV-1a over the letters of a word, decomposed and in lower case.
func hashOf(letters []byte) uint64 {
	hash := uint64(14695981039346656037)
	if slices.Max(letters) >= utf8.RuneSelf { // ASCII has nothing to decompose, and asking is slow
		letters = norm.NFKD.Bytes(letters)
	}
	for _, r := range string(letters) {
		hash = (hash ^ uint64(unicode.ToLower(r))) * 1099511628211
	}
	return hash
}

// wordsOf yields the words of a text. Spaces, line ends and punctuation only part them.
func wordsOf(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		var last word
		var letters []byte
		newLine := true
		for at := 0; at < len(text); {
			r, size := nextRune(text[at:])
			alone := standsAlone(r)
			if !alone && !inWord(r) {
				newLine = newLine || r == '\n'
				at += size
				continue
			}
			next := word{from: at, opens: newLine}
			letters = utf8.AppendRune(letters[:0], r)
			for at += size; at < len(text); at += size {
				r, size = nextRune(text[at:])
				if !unicode.IsMark(r) && (alone || !inWord(r) || standsAlone(r)) {
					break
				}
				letters = utf8.AppendRune(letters, r)
			}
			next.hash, next.to = hashOf(letters), at
			last.closes = newLine
			if last.to > 0 && !yield(last) {
				return
			}
			last, newLine = next, false
		}
		if last.to > 0 {
			last.closes, last.ends = true, true
			yield(last)
		}
	}
}

// radix weighs each word of a passage against the next.
const radix = 0x9e3779b97f4a7c15

// passage stands for a run of words.
type passage struct {
	first, sum uint64 // the hash of its first word, and of all
	words      int
	// telling says that it would not stand in another text by chance.
	telling bool
}

// What makes a passage telling.
const (
	tellingWords = 4
	tellingBytes = 16
	tellingWord  = 8 // bytes, if it is the only one
	tellingCode  = 6 // bytes of a word that has both letters and digits
)

func isCode(spelt string) bool {
	mixed := strings.ContainsFunc(spelt, unicode.IsLetter) && strings.ContainsFunc(spelt, unicode.IsDigit)
	return mixed && len(spelt) >= tellingCode
}

// passageOf returns all of a text. If it is a line among others, one plain word does not make it telling.
// A stock phrase is never telling.
func passageOf(text string, amongOthers bool) (p passage) {
	size, stock := 0, true
	for w := range wordsOf(text) {
		if p.words == 0 {
			p.first = w.hash
		}
		p.sum = p.sum*radix + w.hash
		p.words++
		size += w.to - w.from
		stock = stock && p.words <= stockWords && w.isCommon()
		p.telling = p.telling || p.words >= tellingWords || size >= tellingBytes || isCode(text[w.from:w.to])
	}
	p.telling = p.telling || !amongOthers && p.words == 1 && size >= tellingWord
	p.telling = p.telling && !stock
	return p
}
