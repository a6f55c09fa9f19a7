package document

import (
	"strconv"
	"strings"
)

// Header is the line that Render adds to a file.
type Header struct {
	Name     string
	Revision int64
}

// IsOf reports whether it names a document, in any letter case.
func (h Header) IsOf(name string) bool { return strings.EqualFold(h.Name, name) }

// ReadHeader returns the header in the file for a name. A copy of another file, or a link to one, has that one's.
func ReadHeader(name, file string) (h Header, found bool) {
	cut, found := cutHeader(name, file)
	return cut.Header, found
}

// Strip undoes Render, also if the line endings were converted or lines were put before the header since.
// A file without this document's header comes back unchanged.
func Strip(name, file string) (text string, revision int64, found bool) {
	cut, found := cutHeader(name, file)
	if !found || !cut.IsOf(name) {
		return file, 0, false
	}
	return cut.lead + cut.above + cut.rest, cut.Revision, true
}

// Unrender returns the text to store for a file that was rendered from base and may have been edited.
// What formatters and checkouts do is no edit, so the line ends, the byte order mark and the blank lines
// at the header are those of base. A file with no header comes back unchanged.
func Unrender(name, file, base string) string {
	cut, found := cutHeader(name, file)
	switch {
	case !found:
		return file
	case base == "":
		return cut.lead + cut.rest
	case !strings.Contains(base, "\n"): // it has no line ends to go by
		return cut.spacedLike(name, base)
	}
	return SavedLike(base, cut.spacedLike(name, base))
}

// Shows reports whether a file is text but for a header and what formatters and checkouts do: they
// convert line ends, add or drop a byte order mark, space the header, and end a file with one newline.
func Shows(name, file, text string) bool {
	got, want := flatten(Unrender(name, file, text)), flatten(text)
	return got == want || got == strings.TrimRight(want, "\n")+"\n"
}

// cutFile is a file without its header line.
type cutFile struct {
	Header
	lead, above, rest string // above is the blank lines before the header
	moved             bool   // the header was not where Render puts it
}

// cutHeader takes any document's header where Render puts it, and this document's from wherever it was pushed.
func cutHeader(name, file string) (cut cutFile, found bool) {
	lead, rest, style := layout(name, file)
	if style == (commentStyle{}) {
		return cut, false
	}
	above := leadingGap(rest)
	line, after, ended := strings.Cut(rest[len(above):], "\n")
	h, found := style.parse(line)
	if !found {
		return cutMovedHeader(name, file, style)
	}
	if !ended {
		lead = strings.TrimSuffix(strings.TrimSuffix(lead, "\n"), "\r")
	}
	return cutFile{Header: h, lead: lead, above: above, rest: after}, true
}

// cutMovedHeader leaves a header that is quoted in code, and a file with two, such as a merge leaves.
func cutMovedHeader(name, file string, style commentStyle) (cut cutFile, found bool) {
	at := 0
	for line := range strings.Lines(file) {
		if h, isHeader := style.parse(line); isHeader && h.IsOf(name) {
			if found {
				return cutFile{}, false
			}
			cut, found = cutFile{Header: h, lead: file[:at], rest: file[at+len(line):], moved: true}, true
		}
		at += len(line)
	}
	if !found || readDocument(flatten(file)).isLiteral(len(flatten(cut.lead))) {
		return cutFile{}, false
	}
	return cut, true
}

func (s commentStyle) parse(line string) (h Header, ok bool) {
	words, opens := strings.CutPrefix(strings.TrimRight(line, " \t\r\n"), s.open)
	words, closes := strings.CutSuffix(words, afterRevision+s.close)
	at := strings.LastIndex(words, beforeRevision)
	if !opens || !closes || at < 0 {
		return h, false
	}
	number := words[at+len(beforeRevision):]
	revision, err := strconv.ParseInt(number, 10, 64)
	return Header{words[:at], revision}, err == nil && number == strconv.FormatInt(revision, 10)
}

// spacedLike joins the file again, with the blank lines that base has at the header's place.
func (c cutFile) spacedLike(name, base string) string {
	below := leadingGap(c.rest)
	if c.moved || c.above+below == "" {
		return c.lead + c.rest
	}
	_, rest, _ := layout(name, base)
	gap := strings.ReplaceAll(withLF(leadingGap(rest)), "\n", lineEnding(c.lead+c.above+c.rest))
	return c.lead + gap + c.rest[len(below):]
}

// leadingGap returns the blank lines that open a text.
func leadingGap(text string) string {
	blank := text[:len(text)-len(strings.TrimLeft(text, " \t\r\n"))]
	return blank[:strings.LastIndexByte(blank, '\n')+1]
}
