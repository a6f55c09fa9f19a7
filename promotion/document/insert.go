package document

import (
	"regexp"
	"strings"
)

var (
	listItem     = regexp.MustCompile(`^ *([-*+]|\d{1,9}[.)]) `)
	delimiterRow = regexp.MustCompile(`^\|[-:| ]*-[-:| ]*$`)
)

func isRow(line string) bool { return strings.HasPrefix(line, "|") }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (o outline) lineAt(at int) string { return o.text[o.lineStart(at):o.lineEnd(at)] }

// afterLine returns the first place after the line at an offset where content splits no table and no list item.
func (o outline) afterLine(at int, content string) int {
	line := o.lineAt(at)
	next := o.nextLine(at)
	switch {
	case isRow(line):
		for next < len(o.text) && isRow(o.lineAt(next)) {
			if isRow(content) && !delimiterRow.MatchString(o.lineAt(next)) {
				break
			}
			next = o.nextLine(next)
		}
	case listItem.MatchString(line) && indentOf(content) <= indentOf(line):
		next = o.itemEnd(next, indentOf(line))
	}
	return next
}

// itemEnd steps over the lines that are indented under a list item, but not over the gap after them.
func (o outline) itemEnd(from, indent int) int {
	end := from
	for at := from; at < len(o.text); at = o.nextLine(at) {
		if o.isGap(at) {
			continue
		}
		if indentOf(o.lineAt(at)) <= indent {
			break
		}
		end = o.nextLine(at)
	}
	return end
}
