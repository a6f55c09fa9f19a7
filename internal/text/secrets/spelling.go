package secrets

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
)

var (
	vowel     = setOf("aeiouyAEIOUY")
	consonant = setOf("bcdfghjklmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ")
	joiner    = setOf("-_.:/ ")

	// Short words and abbreviations that people write, and that cannot be told by their vowels.
	shortWords = vocabulary(`db pw id io js ts os ui ci cd gh my no of on in is to as at by or if up ok
		ctx cfg pwd str src dst tmp msg cmd cwd ptr jwt jwk sdk ssh ssl tls dsn dns sql xml html http https smtp ftp
		csrf xsrf npm gcp kms pgp gpg rsa hdr pkg pkcs pbkdf sts psk crt txt std fmt stmt ed ec dtls mcp llm gpt`)
	// These numbers are part of the names of algorithms, sizes and encodings.
	technicalNumbers = vocabulary("1 2 3 4 5 8 16 32 64 128 192 256 384 512 521 509 1024 2048 3072 4096 25519")
)

// pieces cuts a text into numbers and runs of letters, and those at their camelCase humps. It skips other bytes.
func pieces(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := 0; start < len(text); {
			end := pieceEnd(text, start)
			if end > start && !yield(text[start:end]) {
				return
			}
			start = max(end, start+1)
		}
	}
}

func pieceEnd(text []byte, start int) int {
	capitals := upper.skip(text, start)
	switch {
	case digit[text[start]]:
		return digit.skip(text, start)
	case capitals-start > 1 && lower.at(text, capitals):
		return capitals - 1 // the last capital starts the next word
	}
	return lower.skip(text, capitals)
}

// isSpelled reports a piece that could be a word, or a few that run together.
func isSpelled(piece []byte) bool {
	if len(piece) <= 5 && shortWords[strings.ToLower(string(piece))] {
		return true
	}
	return len(piece) >= 3 && len(piece) <= 20 && vowel.some(piece) && !consonant.hasRun(piece, 5)
}

// isPhrase reports words that are joined as in a name or a sentence, with few and small numbers.
func isPhrase(value []byte) bool {
	for _, c := range value {
		if !alphanumeric[c] && !joiner[c] {
			return false
		}
	}
	words, odd := 0, 0
	for start, end := range alphanumeric.runs(value, 1) {
		part := value[start:end]
		if digit.all(part) && len(part) <= 3 {
			continue
		}
		for piece := range pieces(part) {
			switch {
			case isSpelled(piece):
				words++
			case len(piece) == 1, digit[piece[0]] && (len(piece) == 2 || technicalNumbers[string(piece)]):
				odd++
			default:
				return false
			}
		}
	}
	return words > 0 && odd <= min(words, 2)
}

// readsAsNames reports a text most of whose letters and digits spell words, as those of identifiers do.
func readsAsNames(text []byte) bool {
	spelled, other := 0, 0
	for start, end := range alphanumeric.runs(text, 3) { // shorter ones, such as loop variables, say nothing
		for piece := range pieces(text[start:end]) {
			switch {
			case isSpelled(piece):
				spelled += len(piece)
			case len(piece) > 1 && technicalNumbers[string(piece)]:
			case digit[piece[0]] && len(piece) > 1:
				other += 2 * len(piece) // people end passwords with them
			default:
				other += len(piece)
			}
		}
	}
	return spelled >= 4 && spelled >= 4*other
}

// isWord reports what could be a word of a sentence, in any script.
func isWord(value []byte) bool {
	for i, r := range string(value) {
		if r != '-' && !unicode.IsLetter(r) || i > 0 && unicode.IsUpper(r) {
			return false
		}
	}
	return !lower.hasRun(value, 17)
}

// isUnspacedProse reports a sentence in a script that puts no spaces between words.
func isUnspacedProse(value []byte) bool {
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }
	for start, end := range alphanumeric.runs(value, leastValue) {
		if !isPhrase(value[start:end]) {
			return false
		}
	}
	return bytes.ContainsFunc(value, unspaced)
}

// isMadeOf reports a word that is some of the known ones, run together.
func isMadeOf(word string, known ...map[string]bool) bool {
	const longestKnown = 14
	reached := make([]bool, len(word)+1)
	reached[0] = true
	for start := range len(word) {
		for end := start + 1; reached[start] && end <= min(len(word), start+longestKnown); end++ {
			for _, list := range known {
				reached[end] = reached[end] || list[word[start:end]]
			}
		}
	}
	return reached[len(word)]
}
