package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// sectionLevel is the level that ends any section, so that a patch to the text
// under a # title does not take every ## of the document with it.
const sectionLevel = 2

// heading is a Markdown heading line, without its line end.
type heading struct {
	span
	level int
	text  string
}

// findSection returns where marker is in a flattened text, and where its
// section ends: before the line end that precedes the next heading of the same
// or a higher level, or at the end of the text.
func findSection(flat, marker string) (at span, end int, err error) {
	headings := outline(flat)
	if at, err = findMarker(flat, marker, headings); err != nil {
		return span{}, 0, err
	}
	level := sectionLevel
	for _, h := range headings {
		if h.start < at.end {
			level = max(h.level, sectionLevel)
		} else if h.level <= level {
			// The heading keeps the line end before it, even if the marker claims that.
			at.end = min(at.end, h.start-1)
			return at, h.start - 1, nil
		}
	}
	return at, len(flat), nil
}

// findMarker takes the first occurrence, unless marker is a heading. Then the
// heading that equals it comes first, and it never matches inside a word or a
// deeper heading: a mistyped or deleted heading must not select its neighbour.
func findMarker(flat, marker string, headings []heading) (span, error) {
	title := strings.TrimSpace(marker)
	if headingLevel(title) == 0 || strings.Contains(title, "\n") {
		if start := strings.Index(flat, marker); start >= 0 {
			for _, h := range headings {
				if strings.TrimLeft(h.text, "# \t") == title && start < h.start {
					return span{}, refusal.MarkerAmbiguous.New("%s is a heading, and also comes before that", refusal.Quote(title)).WithHint("For the heading, give %s.", refusal.Quote(h.text))
				}
			}
			return span{start, start + len(marker)}, nil
		}
		return span{}, missingMarker(marker, headings)
	}
	for _, h := range headings {
		if h.text == title {
			return h.span, nil
		}
	}
	for _, h := range headings {
		if rest, ok := strings.CutPrefix(h.text, title); ok && !continuesWord(rest) {
			return h.span, nil
		}
	}
	before, after, ok := strings.Cut(flat, title)
	if !ok || strings.HasSuffix(before, "#") || continuesWord(after) {
		return span{}, missingMarker(title, headings)
	}
	return span{len(before), len(before) + len(title)}, nil
}

func continuesWord(rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return r == '_' || r == '-' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
}

func missingMarker(marker string, headings []heading) error {
	const longestSuggested = 80
	err := refusal.MarkerNotFound.New("the document has no marker %s", refusal.Quote(marker))
	if len(marker) > longestSuggested {
		return err
	}
	var titles []string
	for _, h := range headings {
		if len(h.text) <= longestSuggested && !strings.ContainsFunc(h.text, unicode.IsControl) {
			titles = append(titles, h.text)
		}
	}
	return err.Suggesting(marker, titles)
}

// outline lists the headings outside front matter and fenced code. A fence that
// is never closed hides nothing, or one stray line would stretch a section to
// the end of the document.
func outline(flat string) []heading {
	var (
		headings []heading
		open     fence
		outside  int // how many headings precede the open fence
	)
	start := frontMatter(flat)
	for line := range strings.SplitSeq(flat[start:], "\n") {
		f := parseFence(line)
		switch level := headingLevel(line); {
		case level > 0:
			headings = append(headings, heading{span{start, start + len(line)}, level, strings.TrimSpace(line)})
		case open.run == "":
			open, outside = f, len(headings)
		case f.closes(open):
			open, headings = fence{}, headings[:outside]
		}
		start += len(line) + 1
	}
	return headings
}

// headingLevel counts the one to six # that open a heading; 0 for other lines.
func headingLevel(line string) int {
	rest := strings.TrimLeft(line, "#")
	if level := len(line) - len(rest); level <= 6 && rest != "" && (rest[0] == ' ' || rest[0] == '\t') {
		return level
	}
	return 0
}

// fence is a line that opens or closes a block of code.
type fence struct {
	indent int
	run    string // three or more ` or ~; empty for any other line
	bare   bool   // nothing else is on the line
}

func parseFence(line string) fence {
	text := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		// A block may open on the line of a list item's bullet or number.
		text = strings.TrimLeft(text, "-*+0123456789.) ")
		if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
			return fence{}
		}
	}
	info := strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return fence{} // inline code
	}
	run := text[:len(text)-len(info)]
	return fence{len(line) - len(text), run, strings.TrimSpace(line) == run}
}

func (f fence) closes(open fence) bool {
	return strings.HasPrefix(f.run, open.run) && f.bare && f.indent < open.indent+4
}
