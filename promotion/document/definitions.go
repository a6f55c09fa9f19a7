package document

import (
	"regexp"
	"strings"
)

var (
	linkDefinition = regexp.MustCompile(`(?m)^ {0,3}\[([^\[\]\n]+)\]:[ \t]*\S`)
	linkLabel      = regexp.MustCompile(`\[([^\[\]\n]+)\]`)
)

// ownEnd returns where a section's own text ends. Link definitions at its foot belong to the whole
// document, and stay, if another section uses one that content does not define again.
func (o outline) ownEnd(p place, end int, content string) int {
	foot := o.definitionsStart(p.end, end)
	if foot == end {
		return end
	}
	used := labelsIn(o.text[:p.start]+o.text[end:], linkLabel)
	redefined := labelsIn(content, linkDefinition)
	for label := range labelsIn(o.text[foot:end], linkDefinition) {
		if used[label] && !redefined[label] {
			return foot
		}
	}
	return end
}

// definitionsStart returns where the link definitions that close a span start, after a blank line, or else end.
func (o outline) definitionsStart(from, end int) int {
	foot := end
	for at := end; at > from; {
		start := o.lineStart(at - 1)
		line := o.text[start:at]
		at = start
		switch {
		case strings.TrimSpace(line) == "":
		case start < from || !linkDefinition.MatchString(line) || o.isLiteral(start):
			return foot
		case o.followsGap(start):
			foot = start
		}
	}
	return foot
}

func labelsIn(text string, form *regexp.Regexp) map[string]bool {
	labels := map[string]bool{}
	for _, match := range form.FindAllStringSubmatch(text, -1) {
		labels[strings.ToLower(match[1])] = true
	}
	return labels
}
