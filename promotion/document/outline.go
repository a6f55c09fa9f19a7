package document

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/promotion/internal/markdown"
	"github.com/yuin/goldmark/v2/ast"
)

// span is a range of bytes in a flattened text.
type span struct{ start, end int }

func (s span) holds(at int) bool { return s.start <= at && at < s.end }

// noParent is the parent of a heading that stands under no other.
const noParent = -1

// heading is a Markdown heading that is in no list or quote. Its span is its lines, without the last line end.
type heading struct {
	span
	level  int
	title  string // without the #s or the underline, and with single spaces
	parent int    // an index into the outline's headings
}

// label spells a heading of either style with #s.
func (h heading) label() string { return strings.Repeat("#", h.level) + " " + h.title }

func (h heading) equals(other heading) bool { return h.level == other.level && h.title == other.title }

// outline is the structure of a flattened text, as CommonMark reads it.
type outline struct {
	text     string
	headings []heading
	literals []span // front matter and fenced code, without their closing lines
	// runaways are blocks that may reach further than their author meant: one that is never closed,
	// and HTML that only a blank line ends.
	runaways []span
	endsOpen bool // its last block is never closed
	unclosed int  // where that block starts if it is a fence or a comment, and otherwise -1
}

// readDocument outlines a whole document, which may open with front matter.
func readDocument(flat string) outline { return readFrom(flat, markdown.FrontMatter(flat)) }

// readFragment outlines a marker or some content.
func readFragment(flat string) outline { return readFrom(flat, 0) }

func readFrom(flat string, bodyStart int) outline {
	// A heading after the text shows whether its last block was closed.
	const probe = "\n\n# end\n"
	source := []byte(strings.Repeat("\n", bodyStart) + flat[bodyStart:] + probe)
	root := markdown.Parse(source)

	o := outline{text: flat, unclosed: -1}
	o.literals = []span{{0, o.lineStart(max(0, bodyStart-1))}}
	for block := root.FirstChild(); block != nil && block.Pos() < len(flat); block = block.NextSibling() {
		if ast.IsParagraph(block) { // which may have no position
			continue
		}
		o.addFences(block)
		start := o.lineStart(block.Pos())
		switch block := block.(type) {
		case *ast.Heading:
			o.addHeading(block, start)
		case *ast.HTMLBlock:
			o.addHTML(block, start)
		}
		if block.NextSibling() == nil {
			o.endsOpen = true
			o.runaways = append(o.runaways, span{start, len(flat)})
			html, isHTML := block.(*ast.HTMLBlock)
			if !isHTML || html.HTMLBlockKind == ast.HTMLBlockKind2 {
				o.unclosed = start
			}
		}
	}
	return o
}

func (o *outline) addHeading(node *ast.Heading, start int) {
	h := heading{span: span{start, o.lineEnd(start)}, level: node.Level, parent: len(o.headings) - 1}
	if lines := node.Source(); len(lines) > 0 {
		last := lines[len(lines)-1]
		h.title = strings.Join(strings.Fields(o.text[lines[0].Start:last.Stop]), " ")
		if node.HeadingKind == ast.HeadingKindSetext {
			h.end = o.lineEnd(o.nextLine(last.Start))
		}
	}
	for h.parent != noParent && o.headings[h.parent].level >= h.level {
		h.parent = o.headings[h.parent].parent
	}
	o.headings = append(o.headings, h)
}

func (o *outline) addHTML(node *ast.HTMLBlock, start int) {
	if node.HTMLBlockKind != ast.HTMLBlockKind6 && node.HTMLBlockKind != ast.HTMLBlockKind7 {
		return
	}
	lines := node.Value.Segments()
	end := min(lines[len(lines)-1].Stop, len(o.text))
	if block := o.text[start:end]; !strings.HasPrefix(block, "</") {
		start += strings.LastIndex(block, "\n</") + 1 // what precedes a closing tag was meant to be inside
	}
	o.runaways = append(o.runaways, span{start, end})
}

func (o *outline) addFences(node ast.Node) {
	code, isCode := node.(*ast.CodeBlock)
	if isCode && code.CodeBlockKind == ast.CodeBlockKindFenced {
		end := o.nextLine(code.Pos())
		if lines := code.Value.Segments(); len(lines) > 0 {
			end = lines[len(lines)-1].Stop
		}
		o.literals = append(o.literals, span{o.lineStart(code.Pos()), end})
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		o.addFences(child)
	}
}

func (o outline) isLiteral(at int) bool {
	return slices.ContainsFunc(o.literals, func(s span) bool { return s.holds(at) })
}

// firstFrom returns the index of the first heading that starts at an offset or later.
func (o outline) firstFrom(at int) int {
	i, _ := slices.BinarySearchFunc(o.headings, at, func(h heading, at int) int { return h.start - at })
	return i
}

// headingAt returns the heading that starts at an offset.
func (o outline) headingAt(at int) (heading, bool) {
	i := o.firstFrom(at)
	if i == len(o.headings) || o.headings[i].start != at {
		return heading{}, false
	}
	return o.headings[i], true
}

// opening returns the heading that precedes all other text.
func (o outline) opening() (heading, bool) { return o.headingAt(filled(o.text).start) }

// parentStart is where the heading over h starts, or -1.
func (o outline) parentStart(h heading) int {
	if h.parent == noParent {
		return -1
	}
	return o.headings[h.parent].start
}

func (o outline) lineStart(at int) int {
	return strings.LastIndexByte(o.text[:min(at, len(o.text))], '\n') + 1
}

func (o outline) lineEnd(at int) int {
	at = min(at, len(o.text))
	line, _, _ := strings.Cut(o.text[at:], "\n")
	return at + len(line)
}

func (o outline) nextLine(at int) int { return min(o.lineEnd(at)+1, len(o.text)) }

func lineNumber(flat string, at int) int { return 1 + strings.Count(flat[:at], "\n") }

// filled returns the lines from the first that is not blank to the last, with its line end.
// For a blank text that is the empty span at its end.
func filled(flat string) span {
	const blank = " \t\n"
	first := len(flat) - len(strings.TrimLeft(flat, blank))
	if first == len(flat) {
		return span{first, first}
	}
	lines := outline{text: flat}
	return span{lines.lineStart(first), lines.nextLine(len(strings.TrimRight(flat, blank)))}
}
