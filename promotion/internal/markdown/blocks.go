package markdown

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
)

type kind int

const (
	prose kind = iota
	code
	heading
	bullet // its children are what it holds
	group  // a list, a quote or a table
)

// lines is a range of a file's lines, from 1, with both ends.
type lines struct{ first, last int }

// block is a part of a file, without the marks of the lists and quotes around it.
type block struct {
	kind     kind
	text     string
	from     []lines
	level    int // of a heading
	number   int // of a bullet in a numbered list
	children []block
}

// lazy keeps the compiling of a pattern out of the program's start.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	loneTag    = lazy(`(?m)^[ \t]*</?[A-Za-z][\w-]*(?:[ \t][^<>\n]*)?/?>[ \t]*$`)
	comment    = lazy(`(?s)<!--.*?(?:-->|$)`)
	inclusion  = lazy(`^@(?:[~.]{0,2}/\S+|[^\s@]+\.[A-Za-z]\w*|README)$`)
	definition = lazy(`^\[([^\[\]]+)\]:\s*\S+(?:\s+["'(].*["')])?$`)
)

// blocks reads the file from an offset. A tag on a line of its own is hidden from the parser, which would take the
// lists that follow it for HTML.
func (f *file) blocks(start int) []block {
	body := loneTag().ReplaceAllStringFunc(f.text[start:], func(tag string) string {
		return strings.Repeat(" ", len(tag))
	})
	return f.children(Parse([]byte(strings.Repeat("\n", start) + body)))
}

func (f *file) children(parent ast.Node) (blocks []block) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Paragraph:
			blocks = append(blocks, f.paragraph(f.linesOf(node.Source()))...)
		case *ast.Heading:
			blocks = append(blocks, f.heading(node)...)
		case *ast.CodeBlock:
			blocks = append(blocks, f.code(node)...)
		case *ast.HTMLBlock:
			blocks = append(blocks, f.html(node)...)
		case *ast.List:
			blocks = append(blocks, holding(group, f.bullets(node))...)
		case *ast.Blockquote:
			blocks = append(blocks, holding(group, f.children(node))...)
		}
	}
	return blocks
}

// holding returns one block, or none if it would be empty.
func holding(k kind, children []block) []block {
	if len(children) == 0 {
		return nil
	}
	return []block{{kind: k, children: children}}
}

func (f *file) bullets(list *ast.List) (bullets []block) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		for _, b := range holding(bullet, f.children(item)) {
			if list.IsOrdered() {
				b.number = number
			}
			bullets = append(bullets, b)
		}
		number++
	}
	return bullets
}

// line is the text of one line of a block.
type line struct {
	text   string
	number int
}

func (f *file) linesOf(segments []text.Segment) (all []line) {
	for _, s := range segments {
		text := f.text[min(s.Start, len(f.text)):min(s.Stop, len(f.text))]
		all = append(all, line{strings.Repeat(" ", s.Padding) + strings.TrimRight(text, " \t\n"), f.lineAt(s.Start)})
	}
	return all
}

// joined returns one block, or none if the lines are blank. Prose is the same however it was wrapped.
func joined(k kind, all []line) []block {
	var texts []string
	b := block{kind: k}
	for _, l := range all {
		texts = append(texts, l.text)
		b.from = append(b.from, lines{l.number, l.number})
	}
	b.text = strings.Join(texts, "\n")
	if strings.TrimSpace(b.text) == "" {
		return nil
	}
	if k != code {
		b.text = strings.Join(strings.Fields(b.text), " ")
	}
	return []block{b}
}

func (f *file) heading(node *ast.Heading) []block {
	if node.Parent().Parent() != nil { // in a list or a quote it heads no section
		return joined(prose, f.linesOf(node.Source()))
	}
	blocks := joined(heading, f.linesOf(node.Source()))
	for i := range blocks {
		blocks[i].level = node.Level
	}
	return blocks
}

func (f *file) code(node *ast.CodeBlock) []block {
	blocks := joined(code, f.linesOf(node.Value.Segments()))
	if len(blocks) == 0 {
		return nil
	}
	b, opening := &blocks[0], "```"
	if node.CodeBlockKind == ast.CodeBlockKindFenced {
		opening, _, _ = strings.Cut(f.text[node.Pos():], "\n")
		opening = strings.TrimSpace(opening)
		at := f.lineAt(node.Pos())
		b.from = slices.Insert(b.from, 0, lines{at, at})
	}
	language := strings.TrimLeft(opening, "`~")
	b.text = opening + "\n" + strings.TrimRight(b.text, "\n") + "\n" + strings.TrimSuffix(opening, language)
	return blocks
}

// html leaves out a comment, which the file's readers do not see either, and keeps any other block as it is.
func (f *file) html(node *ast.HTMLBlock) []block {
	all := f.linesOf(node.Value.Segments())
	blocks := joined(prose, all)
	if node.HTMLBlockKind != ast.HTMLBlockKind2 || len(blocks) == 0 {
		return blocks
	}
	last := all[len(all)-1].number
	f.omit(lines{all[0].number, last}, Comment)
	return joined(prose, []line{{comment().ReplaceAllString(blocks[0].text, ""), last}})
}

// paragraph also finds what CommonMark leaves in one: tables, link definitions and the inclusions of other files.
func (f *file) paragraph(all []line) []block {
	var kept []line
	for i, l := range all {
		text := strings.TrimSpace(l.text)
		defined := definition().FindStringSubmatch(text)
		switch {
		case i+1 < len(all) && startsTable(text, all[i+1].text):
			return append(joined(prose, kept), holding(group, f.rows(l, all[i+2:]))...)
		case inclusion().MatchString(text) && len(kept) == 0:
			f.omit(lines{l.number, l.number}, Inclusion)
		case defined != nil && len(kept) == 0:
			f.definitions[strings.ToLower(defined[1])] = line{text, l.number}
		default:
			kept = append(kept, l)
		}
	}
	return joined(prose, kept)
}
