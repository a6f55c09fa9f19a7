package secrets

import (
	"bytes"
	"math"
	"slices"
)

const (
	leastRandom  = 24
	leastEntropy = 4 // bits a character
	mostFileName = 255
)

var (
	pathChar    = setOf(alphanumerics + "_-.~+/")
	windowsChar = setOf(alphanumerics + `_-.~+/\`)
	segmentChar = setOf(alphanumerics + "_-.~+")
	vowel       = setOf("aeiouyAEIOUY")

	// Credentials are kept in files like these. Source code and documents are only about them.
	dataExtensions = vocabulary("txt json yaml yml toml ini cfg conf env xml csv properties pem key der p12 pfx ppk jks gpg asc dat bak")
	// With one of these words, a file name is about something else.
	innocentWords = vocabulary(`public pub cache primary foreign sort value values map bindings design count counts usage limit
		limits bucket policy schema example sample template test tests special added`)
	fileRoots = []string{"~/", "./", "../", "/home/", "/Users/", "/root/", "/etc/", "/run/", "/var/", "/tmp/", "/opt/", "/srv/", "/mnt/", `\`, "secrets/", "keys/"}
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
		if i = chars.skip(text, i); i-start < len("a_key.db") {
			continue
		}
		field := bytes.TrimRight(text[start:i], ".")
		if name := segmentChar.skipBack(field, len(field)); namesSecret(field, name) {
			found("secret-file-name", start+name, start+len(field))
		}
		padded := hasPrefix(text[i:], "=")
		if len(field) <= leastRandom || padded || !upper.some(field) || !alphanumeric.hasRun(field, leastRandom) || !isPath(field) {
			continue
		}
		for from, to := range alphanumeric.runs(field, leastRandom) {
			if run := field[from:to]; mixesCasesAndDigits(run) && entropy(run) >= leastEntropy && !isCamelCase(run) {
				found("path-token", start+from, start+to)
			}
		}
	}
}

// namesSecret judges the file name that starts at field[name].
func namesSecret(field []byte, name int) bool {
	stem := field[name:]
	dot := bytes.LastIndexByte(stem, '.')
	switch {
	case len(stem) > mostFileName:
		return false
	case dot > 0 && dataExtensions[string(stem[dot+1:])]:
		stem = stem[:dot]
	case dot > 0 || name == 0 || !hasPrefix(field, fileRoots...):
		return false
	}
	parts := words(stem)
	if len(parts) < 2 || slices.ContainsFunc(parts, func(word string) bool { return innocentWords[word] }) {
		return false
	}
	// Without an extension it may be a folder, such as token-refresh, so the last word decides.
	return dot > 0 && mentionsSecret(stem) || secretWords[parts[len(parts)-1]]
}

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
	return 5*spelled >= 4*letters && lower.hasRun(run, 4)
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
