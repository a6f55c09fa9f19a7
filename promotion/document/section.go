package document

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/saipost/saipost/internal/refusal"
)

const (
	// sectionLevel is the level that ends any section, so that a patch to the text
	// under a # title does not take every ## of the document with it.
	sectionLevel = 2
	lowestLevel  = 6
)

// stopLevel is the lowest heading that ends the section of a place.
func (p place) stopLevel() int { return max(cmp.Or(p.section.level, lowestLevel), sectionLevel) }

// nextHeading returns where the first heading of a level or above starts from an offset on, or the end of the text.
func (o outline) nextHeading(from, level int) int {
	for _, h := range o.headings[o.firstFrom(from):] {
		if h.level <= level {
			return h.start
		}
	}
	return len(o.text)
}

// sectionEnd returns where the section of a place ends. It refuses one whose end is in doubt.
func (o outline) sectionEnd(p place) (int, error) {
	if o.isLiteral(p.start) || o.isLiteral(p.end-1) {
		return 0, refusal.BadPatch.New("the marker is in code or front matter, on line %d, where no section starts",
			lineNumber(o.text, p.start)).WithHint("Change it with replace_text.")
	}
	end := o.nextHeading(p.end, p.stopLevel())
	for _, block := range o.runaways {
		if block.end <= p.end || block.start >= end {
			continue
		}
		at := block.start
		for line := range strings.Lines(o.text[block.start:block.end]) {
			if at >= p.end && looksLikeHeading(line, p.stopLevel()) {
				return 0, refusal.MarkerAmbiguous.New("line %d looks like the next heading, but is inside "+
					"the code or HTML of line %d", lineNumber(o.text, at), lineNumber(o.text, block.start)).
					WithHint("First, with replace_text, close that block or put a blank line after the HTML.")
			}
			at += len(line)
		}
	}
	return end, nil
}

func looksLikeHeading(line string, level int) bool {
	rest := strings.TrimLeft(line, "#")
	hashes := len(line) - len(rest)
	return 0 < hashes && hashes <= level && strings.HasPrefix(rest, " ")
}

// checkOpensSection refuses words that only happen to be in a line, as they would take all the text after them.
// A label such as "Status:" may have its value beside it.
func (o outline) checkOpensSection(p place) error {
	hasLetters := func(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
	marker := o.text[p.start:p.end]
	isLabel := strings.HasSuffix(strings.TrimRight(marker, "*_ "), ":")
	goesOn := hasLetters(o.text[p.end:o.lineEnd(p.end)]) && !isLabel
	if !goesOn && !hasLetters(o.text[o.lineStart(p.start):p.start]) {
		return nil
	}
	err := refusal.MarkerNotFound.New("%s is only part of line %d, where no section starts",
		refusal.Quote(marker), lineNumber(o.text, p.start))
	return err.WithHint("Give a heading or a whole line as the marker, or use replace_text.")
}

// withoutMarker drops the marker from content that opens by repeating it, as the document keeps its own.
func (o outline) withoutMarker(p place, content string) (rest string, dropped bool) {
	fragment := readFragment(content)
	first, opensWithHeading := fragment.opening()
	if p.isHeading && opensWithHeading && first.level == p.section.level &&
		strings.EqualFold(first.title, p.section.title) {
		return content[fragment.nextLine(first.end):], true
	}
	return strings.CutPrefix(content, o.text[p.start:p.end]+"\n")
}

// replaceSection keeps the marker, and the blank lines around the section's text.
func (o outline) replaceSection(p place, content string) (splice, error) {
	end, err := o.sectionEnd(p)
	err = cmp.Or(err, o.checkOpensSection(p))
	if err != nil {
		return splice{}, err
	}
	end = o.ownEnd(p, end, content)
	from := p.end
	if strings.TrimSpace(o.text[from:o.lineEnd(from)]) == "" {
		from = o.nextLine(from)
	}
	body := o.text[from:end]
	old := filled(body)

	content, dropped := o.withoutMarker(p, content)
	if !dropped {
		if err := o.checkOpening(p, body, content); err != nil {
			return splice{}, err
		}
	}
	lines := filled(content)
	switch {
	case lines.start == lines.end && old.start == old.end:
		return splice{}, nil
	case lines.start == lines.end:
		return o.fit(span{from, from + old.end}, "", true)
	}
	with := content[lines.start:lines.end]
	if old.start == 0 {
		with = content[:lines.end]
	}
	switch {
	case old.start == old.end && body != "" && end < len(o.text): // one gap stood for both
		with = terminated(with) + "\n"
	case old.end == len(body):
		with += content[lines.end:]
	}
	return o.fit(span{from + old.start, from + old.end}, with, true)
}

// checkOpening refuses content that opens with a heading which could be meant to take the marker's place.
func (o outline) checkOpening(p place, body, content string) error {
	first, found := readFragment(content).opening()
	if !found || !p.isHeading {
		return nil
	}
	was, _ := readFragment(body).opening()
	repeatsTitle := strings.EqualFold(first.title, p.section.title) && !first.equals(was)
	if first.level > p.section.level && !repeatsTitle {
		return nil
	}
	return refusal.BadPatch.New("the content opens with %s, and the section keeps its heading %s",
		refusal.Quote(first.label()), refusal.Quote(p.section.label())).
		WithHint("Leave the heading out. Rename one with replace_text, and add a section with insert_after.")
}

func (o outline) deleteSection(p place) (splice, error) {
	end, err := o.sectionEnd(p)
	err = cmp.Or(err, o.checkOpensSection(p))
	if err != nil {
		return splice{}, err
	}
	if !p.isHeading && p.start < p.section.start {
		return splice{}, refusal.MarkerAmbiguous.New("the marker reaches over more than one section").
			WithHint("To delete the last of them, give %s.", o.spell(p.section))
	}
	start := p.start
	if strings.TrimSpace(o.text[o.lineStart(start):start]) == "" {
		start = o.lineStart(start)
	}
	return o.fit(span{start, o.ownEnd(p, end, "")}, "", false)
}

// insertAfter puts content after the marker's line and a blank one. Content that opens with a heading
// goes further down, to the first place where it takes none of the marker's text under that heading.
func (o outline) insertAfter(p place, content string) (splice, error) {
	content, _ = o.withoutMarker(p, content)
	lines := filled(content)
	if lines.start == lines.end {
		return splice{}, nil
	}
	content = content[lines.start:]
	if o.isLiteral(p.end - 1) {
		return o.fitLiteral(o.nextLine(p.end), content)
	}
	if first, found := readFragment(content).opening(); found {
		return o.insertSection(p, first, content)
	}
	at := o.afterLine(p.end, content)
	if isRow(o.lineAt(p.end)) && isRow(content) {
		return o.fit(span{at, at}, content, true)
	}
	if strings.HasSuffix(content, "\n") && !o.isGap(at) && !strings.HasSuffix(content, "\n\n") {
		content += "\n"
	}
	return o.fit(span{at, at}, "\n"+content, true)
}

func (o outline) insertSection(p place, first heading, content string) (splice, error) {
	if _, err := o.sectionEnd(p); err != nil {
		return splice{}, err
	}
	at := o.nextHeading(p.end, max(first.level, cmp.Or(p.section.level, lowestLevel)))
	if !o.followsGap(at) {
		content = "\n" + content
	}
	if at < len(o.text) && !strings.HasSuffix(content, "\n\n") {
		content = terminated(content) + "\n"
	}
	return o.fit(span{at, at}, content, true)
}

// appendLines starts content on a line of its own.
func (o outline) appendLines(content string) (splice, error) {
	end := len(o.text)
	switch {
	case content == "":
		return splice{}, nil
	case o.isMidLine(end) && content == "\n":
		return splice{span{end, end}, content}, nil
	case o.isMidLine(end):
		content = strings.TrimPrefix(content, "\n")
	}
	s, err := o.fit(span{end, end}, content, false)
	switch {
	case err == nil || !o.endsOpen:
		return s, err
	case o.unclosed >= 0 && len(readFragment(content).headings) > 0:
		return splice{}, refusal.BadPatch.New("the content would land in the fence or comment of line %d, "+
			"which is never closed", lineNumber(o.text, o.unclosed)).WithHint("Close that first.")
	}
	return o.fitLiteral(end, content) // such as a script that opens with <?php
}

// replaceText changes exactly what it is told to, unless that leaves a block open over the headings below.
func (o outline) replaceText(find, replace string) (splice, error) {
	old, err := findOnce(o.text, find)
	if err != nil {
		return splice{}, err
	}
	s := splice{old, replace}
	after := readDocument(s.apply(o.text))
	for _, h := range o.headings[o.firstFrom(old.end):] {
		if _, found := after.headingAt(s.moved(h.start)); !found {
			return s, o.checkClosed(after)
		}
	}
	return s, nil
}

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
