package front

import (
	"regexp"
	"strings"
)

// ShellWord quotes a word, if it needs that, for a command that is to be pasted.
func ShellWord(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
