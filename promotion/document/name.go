package document

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/saipost/saipost/internal/refusal"
)

const maxNameBytes = 200

// ParseName returns the one spelling of a document's name: a relative path
// with slashes, in NFC. It stays inside the folder that it is rendered to, is a
// legal file name on Linux, macOS and Windows, and cannot end a header comment.
func ParseName(typed string) (string, error) {
	slashed := norm.NFC.String(strings.ReplaceAll(typed, `\`, "/"))
	if fault := nameFault(slashed); fault != "" {
		return "", refusal.BadDocumentName.New("the document name %s %s", refusal.Quote(typed), fault)
	}
	return path.Clean(slashed), nil
}

func nameFault(slashed string) string {
	name := path.Clean(slashed)
	_, file := path.Split(slashed)
	switch {
	case slashed == "":
		return "is empty"
	case !utf8.ValidString(name):
		return "is not UTF-8"
	case name[0] == '/', strings.HasPrefix(name, "~/"), strings.Index(name, ":/") == 1:
		return "is an absolute path"
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		return "has .. in it"
	case file == "" || file == ".":
		return "names a folder"
	case len(name) > maxNameBytes:
		return "is longer than 200 bytes"
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "holds a control or invisible character"
	case strings.Contains(name, "--"), strings.Contains(name, ">"):
		return "holds -- or >, which could end the comment in its header"
	case strings.ContainsAny(name, `<:"|?*`):
		return `holds one of < : " | ? *, which Windows does not allow`
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case strings.EqualFold(part, ".git"), strings.EqualFold(part, "git~1"): // its short name on Windows
			return "is under .git"
		case strings.HasPrefix(part, " "), strings.HasSuffix(part, " "), strings.HasSuffix(part, "."):
			return "has a part that starts with a space, or ends with a space or a dot"
		case isWindowsDevice(part):
			return "is a device on Windows"
		}
	}
	return ""
}

// isWindowsDevice ignores the extension, as Windows does.
func isWindowsDevice(part string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(part), ".")
	stem = strings.TrimRight(stem, " ")
	if strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT") {
		return utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "0123456789¹²³")
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}
