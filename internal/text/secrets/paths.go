package secrets

import (
	"bytes"
	"math"
	"slices"
)

const (
	leastRandom  = 24
	leastEntropy = 4 // bits a character
)

var (
	pathChar    = setOf(alphanumerics + "_-.~+/")
	windowsChar = setOf(alphanumerics + `_-.~+/\`)
	segmentChar = setOf(alphanumerics + "_-.~+")

	// With one of these words, a URL opens something to whoever has it. In any other, what is random is an id.
	capabilityWords = vocabulary("hook hooks webhook webhooks token tokens key secret reset invite auth bot")
	fileRoots       = []string{"~/", "./", "../", "/home/", "/Users/", "/root/", "/etc/", "/run/", "/var/", "/tmp/", "/opt/", "/srv/", "/mnt/", `\`, "secrets/", "keys/"}
	// Unpadded digests and signatures, and the lines of wrapped base64, have these lengths.
	base64Lengths = []int{43, 60, 64, 70, 76, 86}
)

func findInPaths(text []byte, found report) {
	for i := 0; i < len(text); i++ {
		chars := pathChar
		if text[i] == '\\' && i >= 2 && text[i-1] == ':' && letter[text[i-2]] && !alphanumeric.at(text, i-3) {
			chars = windowsChar
		}
		start := i
		if i = chars.skip(text, i); i-start < leastRandom {
			continue
		}
		field := bytes.TrimRight(text[start:i], ".")
		padded := hasPrefix(text[i:], "=")
		if len(field) <= leastRandom || padded || !upper.some(field) ||
			!alphanumeric.hasRun(field, leastRandom) || !isPath(field) {
			continue
		}
		if isAddress(field) &&
			!slices.ContainsFunc(words(field), func(word string) bool { return capabilityWords[word] }) {
			continue
		}
		for from, to := range alphanumeric.runs(field, leastRandom) {
			if run := field[from:to]; mixesCasesAndDigits(run) && entropy(run) >= leastEntropy &&
				!isCamelCase(run) && !isAlphabet(run) {
				found("path-token", start+from, start+to)
			}
		}
	}
}

// isAddress reports a URL without its scheme.
func isAddress(field []byte) bool {
	host, _, _ := bytes.Cut(field, []byte("/"))
	return hasPrefix(field, "//") || len(host) < len(field) && bytes.IndexByte(host, '.') > 0
}

func isAlphabet(run []byte) bool { return bytes.Contains(run, []byte("CDEFGHIJKLMNOPQRSTUVWX")) }

// isPath tells a path from base64, which has slashes too, by the words between them.
func isPath(field []byte) bool {
	if hasPrefix(field, "~/", "./", "../", `\`) {
		return true
	}
	if bytes.IndexByte(field, '/') < 0 {
		return false
	}
	if bytes.IndexByte(field, '.') >= 0 {
		return true
	}
	wordLetters := 0
	for start, end := range segmentChar.runs(field, 3) {
		if segment := field[start:end]; isWord(segment) {
			wordLetters += len(segment)
		}
	}
	if slices.Contains(base64Lengths, len(field)) {
		return wordLetters >= 12 || hasPrefix(field, fileRoots...)
	}
	return wordLetters >= 3 && bytes.IndexByte(field, '+') < 0 && (len(field) < 128 || 4*wordLetters > len(field))
}

// isCamelCase reports a long identifier, most of whose letters spell capitalised words.
func isCamelCase(run []byte) bool {
	letters, spelled := 0, 0
	for start, end := range letter.runs(run, 1) {
		letters += end - start
	}
	for start, end := range lower.runs(run, 2) {
		if upper.at(run, start-1) {
			start--
		}
		if word := run[start:end]; len(word) <= 14 && vowel.some(word) {
			spelled += len(word)
		}
	}
	return 5*spelled >= 4*letters && lower.hasRun(run, 4) || 5*spelled >= 3*letters && lower.hasRun(run, 6)
}

func entropy(run []byte) (bits float64) {
	var counts [128]int
	for _, c := range run {
		counts[c]++
	}
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(run))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
