package document

import (
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// splice is the one span of a flattened text that a patch replaces. The zero value changes nothing.
type splice struct {
	span
	with string
}

func (s splice) apply(flat string) string { return flat[:s.start] + s.with + flat[s.end:] }

// moved returns where an offset outside the span is afterwards.
func (s splice) moved(at int) int {
	if at < s.end {
		return at
	}
	return at + len(s.with) - (s.end - s.start)
}

func terminated(lines string) string { return strings.TrimSuffix(lines, "\n") + "\n" }

func (o outline) isMidLine(at int) bool { return at > 0 && o.text[at-1] != '\n' }

// isGap reports whether the line at an offset is blank, or the text ends there.
func (o outline) isGap(at int) bool { return strings.TrimSpace(o.text[at:o.lineEnd(at)]) == "" }

func (o outline) followsGap(at int) bool { return at == 0 || o.isGap(o.lineStart(at-1)) }

// onOwnLines ends the line before the content, and the content's last. A text keeps its final newline.
func (o outline) onOwnLines(old span, content string) splice {
	if content != "" && (old.end < len(o.text) || strings.HasSuffix(o.text, "\n")) {
		content = terminated(content)
	}
	if o.isMidLine(old.start) {
		content = "\n" + content
	}
	return splice{old, content}
}

// fit puts content in the place of old, so that everything else reads as it did. It adds blank lines
// only where Markdown would otherwise join the content with its surroundings.
// With distinct, the content may not bring a heading that its new section has already.
func (o outline) fit(old span, content string, distinct bool) (splice, error) {
	added := len(readFragment(content).headings)
	tight := o.onOwnLines(old, content)
	err := o.checkSplice(tight, added, distinct)
	if err == nil {
		return tight, nil
	}
	if !o.followsGap(old.start) && !strings.HasPrefix(content, "\n") {
		content = "\n" + content
	}
	if !o.isGap(old.end) && content != "\n" {
		content = terminated(content) + "\n"
	}
	spaced := o.onOwnLines(old, content)
	return spaced, o.checkSplice(spaced, added, distinct)
}

// fitLiteral inserts lines where they are not Markdown, and so hold no headings.
func (o outline) fitLiteral(at int, content string) (splice, error) {
	s := o.onOwnLines(span{at, at}, content)
	return s, o.checkSplice(s, 0, false)
}

func (o outline) checkClosed(after outline) error {
	if after.unclosed >= 0 && o.unclosed < 0 {
		return refusal.BadPatch.New("it would leave a code fence or a comment open, which swallows all that follows").
			WithHint("Close every ``` and <!-- that the patch opens.")
	}
	return nil
}

// checkSplice refuses a splice after which a heading or text outside it is hidden, or stands under another heading.
func (o outline) checkSplice(s splice, added int, distinct bool) error {
	after := readDocument(s.apply(o.text))
	if err := o.checkClosed(after); err != nil {
		return err
	}
	kept := 0
	for _, h := range o.headings {
		if s.holds(h.start) {
			continue
		}
		kept++
		if err := o.checkKept(h, s, after); err != nil {
			return err
		}
	}
	end := s.start + len(s.with)
	brought := after.headings[after.firstFrom(s.start):after.firstFrom(end)]
	if len(brought) != added || len(after.headings) != kept+added {
		return refusal.BadPatch.New("the content would read differently there, as part of a list, of code or of HTML").
			WithHint("Start its headings at the left margin, or make the change with replace_text.")
	}
	if added == 0 {
		return nil
	}
	next := end + filled(after.text[end:]).start
	if _, found := after.headingAt(next); !found && next < len(after.text) {
		return refusal.BadPatch.New("the content's heading %s would take in the text that follows the marker",
			refusal.Quote(brought[added-1].label())).
			WithHint("Insert the new section by itself, with its heading as the first line.")
	}
	if distinct {
		return after.checkDistinct(span{s.start, end})
	}
	return nil
}

func (o outline) checkKept(h heading, s splice, after outline) error {
	now, found := after.headingAt(s.moved(h.start))
	if !found || !now.equals(h) {
		return refusal.BadPatch.New("%s, on line %d, would no longer be a heading",
			refusal.Quote(h.label()), lineNumber(o.text, h.start)).
			WithHint("Close every fence, comment and HTML element that the content opens.")
	}
	parent := o.parentStart(h)
	switch {
	case now.parent == noParent, !s.holds(parent) && after.parentStart(now) == s.moved(parent):
		return nil
	case s.holds(parent):
		return refusal.BadPatch.New("%s, on line %d, would be left under %s", refusal.Quote(h.label()),
			lineNumber(o.text, h.start), refusal.Quote(after.headings[now.parent].label())).
			WithHint("A section ends before any ##. Delete those under it first, or use replace_text.")
	}
	return refusal.BadPatch.New("%s, on line %d, would come under the content's heading %s", refusal.Quote(h.label()),
		lineNumber(o.text, h.start), refusal.Quote(after.headings[now.parent].label())).
		WithHint("Give that heading at least %d #s. To regroup sections, use replace_text.", h.level)
}

// checkDistinct refuses a heading in content that equals one outside it under the same parent.
func (o outline) checkDistinct(content span) error {
	outside := map[heading]bool{}
	for _, h := range o.headings {
		if !content.holds(h.start) {
			h.span = span{}
			outside[h] = true
		}
	}
	for _, h := range o.headings[o.firstFrom(content.start):o.firstFrom(content.end)] {
		h.span = span{}
		if outside[h] {
			return refusal.BadPatch.New("the content has the heading %s, which would then be there twice",
				refusal.Quote(h.label())).WithHint("Leave it out, and patch that section by itself.")
		}
	}
	return nil
}
