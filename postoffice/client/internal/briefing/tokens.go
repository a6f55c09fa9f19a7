package briefing

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// followers has, for each letter from a to z, those that often follow it in English.
// A tokenizer seldom has a piece that spans any other pair.
var followers = [26]string{
	"bcdfgiklmnprstuvy", "aeiloruy", "acehiklortu", "adeiosuy", "acdefgilmnpqrstvwxy", "aefilortu", "aehinoru", "aeiot",
	"abcdefglmnoprstvz", "eou", "eis", "adeilostuy", "abeimopu", "acdegiklnostuvy", "abcdfgiklmnoprstuvw", "aehiloprtu",
	"u", "acdegikmnorstuvy", "acehiopstuy", "acehilorstuy", "abcdegilmnprst", "aeio", "aehino", "ipt", "eops", "e",
}

// Costs are in tenths of a token.
const (
	token = 10
	// freeLetters of a word come with its first token.
	freeLetters = 3
	laterLetter = 3
	rarePair    = 9
	capital     = 5 // beyond a word's first letter
	digitsEach  = 3 // in one token
)

// Tokens estimates what a text costs a model, and errs high. Joining texts at a line's end adds nothing to their sum.
//
// It follows how byte-pair tokenizers split: a common word is one piece, ids and code break at every digit and sign,
// and outside the large alphabets a character can take a token for each of its bytes.
func Tokens(text string) int {
	var tenths, run int // run counts the letters of a word, or the digits of a number
	var last rune
	for i, r := range text {
		switch {
		case isLetter(r):
			if !isLetter(last) || isUpper(r) && !isUpper(last) {
				run = 0
			}
			tenths += letterCost(last, r, run)
			run++
		case isDigit(r):
			if !isDigit(last) {
				run = 0
			}
			if run%digitsEach == 0 {
				tenths += token
			}
			run++
		case r == ' ' && i+1 < len(text) && isLetter(rune(text[i+1])): // it is part of that word's first piece
		default:
			tenths += otherCost(r)
		}
		last = r
	}
	return (tenths + token - 1) / token
}

func isUpper(r rune) bool  { return 'A' <= r && r <= 'Z' }
func isLetter(r rune) bool { return isUpper(r) || 'a' <= r && r <= 'z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }

// letterCost is that of a letter which follows some others of its word.
func letterCost(last, r rune, before int) (cost int) {
	switch {
	case before == 0:
		return token
	case !strings.ContainsRune(followers[unicode.ToLower(last)-'a'], unicode.ToLower(r)):
		return rarePair
	case isUpper(r):
		return capital
	case before >= freeLetters:
		return laterLetter
	}
	return 0
}

func otherCost(r rune) int {
	switch {
	case 'А' <= r && r <= 'я':
		return 6 * token / 5
	case 0x3040 <= r && r <= 0x30ff: // kana
		return 2 * token
	case 0x4e00 <= r && r <= 0x9fff: // the usual Han
		return 5 * token / 2
	}
	return utf8.RuneLen(r) * token
}
