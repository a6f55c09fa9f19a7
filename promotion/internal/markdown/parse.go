// Package markdown reads the structure of Markdown, for patches to documents and for imports of notes.
//
// [Parse] gives CommonMark's blocks, and [Split] makes a file into notes that each stand alone.
package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// Parse reads blocks alone. Inline syntax and link definitions are left as the text of paragraphs.
func Parse(source []byte) ast.Node { return blockParser().Parse(source) }

var blockParser = sync.OnceValue(func() parser.Parser {
	var blocks []util.PrioritizedValue[parser.BlockParser]
	for priority, p := range []parser.BlockParser{
		parser.NewSetextHeadingParser(),
		parser.NewThematicBreakParser(),
		shallow{parser.NewListParser()},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(),
		shallow{parser.NewBlockquoteParser()},
		parser.NewHTMLBlockParser(),
		parser.NewParagraphParser(),
	} {
		blocks = append(blocks, util.Prioritized(p, priority))
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(blocks...))
})

// maxNesting is how many blocks may be open before a further list or quote is read as text.
// The parser visits every open block for every line, so without a bound its time is quadratic.
const maxNesting = 20

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node.Parent() != nil; node = node.Parent() {
		depth++
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// FrontMatter returns the length of the YAML or TOML block that opens body,
// with its closing line, or 0.
func FrontMatter(body string) int {
	fence, end := "", 0
	for line := range strings.Lines(body) {
		end += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case fence == "" && line != "---" && line != "+++":
			return 0
		case fence == "":
			fence = line
		case line == fence:
			return end
		}
	}
	return 0
}
