package document

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff returns the unified diff of two texts in O(n log n) time, and "" only if
// they are equal. Unless every line of both ends in CRLF, a CR is shown as ␍;
// a byte order mark that comes or goes is shown as <BOM>. Other control
// characters are left for the caller to escape.
func Diff(oldName, newName, oldText, newText string) string {
	unified := string(diff.Diff(oldName, []byte(oldText), newName, []byte(newText)))
	unified = strings.TrimPrefix(unified, "diff "+oldName+" "+newName+"\n")
	// Marking comes after comparing, so that a typed ␍ cannot hide a change.
	if !onlyCRLF(oldText) || !onlyCRLF(newText) {
		unified = strings.ReplaceAll(unified, "\r", "␍")
	}
	if strings.HasPrefix(oldText, byteOrderMark) != strings.HasPrefix(newText, byteOrderMark) {
		unified = strings.ReplaceAll(unified, byteOrderMark, "<BOM>")
	}
	return unified
}

func onlyCRLF(text string) bool {
	pairs := strings.Count(text, "\r\n")
	return pairs == strings.Count(text, "\r") && pairs == strings.Count(text, "\n")
}
