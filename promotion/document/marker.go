package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/refusal"
)

// Two ways to name one of several equal headings: "## Client > ### Commands" and "### Commands (2 of 3)".
const (
	pathSeparator = " > "
	ordinalFormat = " (%d of %d)"
)

// place is where a marker is.
type place struct {
	span
	isHeading bool
	section   heading // the one that it is, or stands under; the zero one before the first
}

// locate finds the one place that a marker means.
func (o outline) locate(marker string) (place, error) {
	if at := strings.Index(o.text, "\r#"); at >= 0 {
		return place{}, refusal.MarkerAmbiguous.New("on line %d a heading may follow a lone CR, which ends no line here",
			lineNumber(o.text, at)).WithHint("Put the document again with LF or CRLF line ends.")
	}
	marker = strings.Trim(marker, "\n")
	words, _, _ := cutOrdinal(marker)
	if _, isHeading := asHeading(words); !isHeading {
		return o.locateText(marker)
	}
	matches := o.named(marker)
	switch len(matches) {
	case 0:
		return place{}, o.missingHeading(marker)
	case 1:
		return place{matches[0].span, true, matches[0]}, nil
	}
	return place{}, o.repeatedHeading(marker, matches)
}

// asHeading reads a marker that is one heading and nothing else.
func asHeading(marker string) (heading, bool) {
	marker = strings.TrimSpace(marker)
	h, found := readFragment(marker).opening()
	return h, found && h.end == len(marker)
}

// named returns the headings that a marker fits. A heading's own words come before a path or an ordinal.
func (o outline) named(marker string) []heading {
	if matches := o.under(nil, marker); len(matches) > 0 {
		return matches
	}
	marker = strings.TrimSpace(marker)
	if rest, nth, count := cutOrdinal(marker); nth > 0 {
		// The count keeps a patch that is applied to a later revision from taking another section.
		matches := o.under(nil, rest)
		if count != len(matches) {
			return nil
		}
		return matches[nth-1 : nth]
	}
	steps := strings.SplitN(marker, pathSeparator+"#", lowestLevel)
	var ancestors []heading
	for i := range steps[1:] {
		ancestor, _ := asHeading(steps[i])
		ancestors = append(ancestors, ancestor)
		steps[i+1] = "#" + steps[i+1]
	}
	return o.under(ancestors, steps[len(steps)-1])
}

// under returns the headings that equal marker and stand under the ancestors, directly or not.
func (o outline) under(ancestors []heading, marker string) (matches []heading) {
	want, _ := asHeading(marker)
	for _, h := range o.headings {
		if !h.equals(want) {
			continue
		}
		left := len(ancestors)
		for i := h.parent; i != noParent && left > 0; i = o.headings[i].parent {
			if o.headings[i].equals(ancestors[left-1]) {
				left--
			}
		}
		if left == 0 {
			matches = append(matches, h)
		}
	}
	return matches
}

// cutOrdinal splits "(2 of 3)" off a marker. Without one, nth is 0.
func cutOrdinal(marker string) (rest string, nth, count int) {
	cut := max(0, strings.LastIndex(marker, " ("))
	_, err := fmt.Sscanf(marker[cut:], ordinalFormat, &nth, &count)
	if err != nil || marker[cut:] != fmt.Sprintf(ordinalFormat, nth, count) || nth < 1 || nth > count {
		return marker, 0, 0
	}
	return marker[:cut], nth, count
}

// ordinal returns what must follow h's own words in a marker: nothing, unless it has an equal.
func (o outline) ordinal(h heading) string {
	equals := o.under(nil, o.text[h.start:h.end])
	if len(equals) == 1 {
		return ""
	}
	return fmt.Sprintf(ordinalFormat, slices.Index(equals, h)+1, len(equals))
}

// markerFor returns a marker that finds h alone.
func (o outline) markerFor(h heading) string {
	ordinal := o.ordinal(h)
	for i := h.parent; i != noParent && ordinal != ""; i = o.headings[i].parent {
		path := o.headings[i].label() + pathSeparator + h.label()
		if slices.Equal(o.named(path), []heading{h}) {
			return path
		}
	}
	return h.label() + ordinal
}

// longestSuggested bounds, in bytes, a marker in a hint.
const longestSuggested = 400

// spell quotes for a hint the marker that finds h.
func (o outline) spell(h heading) string {
	marker := o.markerFor(h)
	if len(marker) > longestSuggested {
		return refusal.Quote(marker)
	}
	return strconv.Quote(marker)
}

func (o outline) repeatedHeading(marker string, matches []heading) error {
	const mostOffered = 4
	var offers []string
	for _, h := range matches[:min(len(matches), mostOffered)] {
		offers = append(offers, fmt.Sprintf("%s for line %d", o.spell(h), lineNumber(o.text, h.start)))
	}
	return refusal.MarkerAmbiguous.New("the document has the heading %s %d times", refusal.Quote(marker), len(matches)).
		WithHint("Give as the marker %s.", strings.Join(offers, ", or "))
}

func (o outline) missingHeading(marker string) error {
	err := refusal.MarkerNotFound.New("the document has no heading %s", refusal.Quote(marker))
	at := 0
	for line := range strings.Lines(o.text) {
		if strings.TrimSpace(line) == strings.TrimSpace(marker) {
			return err.WithHint("Line %d has those words, but inside code, HTML, a list or front matter. "+
				"Change it with replace_text.", lineNumber(o.text, at))
		}
		at += len(line)
	}
	return o.suggesting(err, marker)
}

func (o outline) suggesting(err *refusal.Error, marker string) error {
	const longestCompared = 80
	if len(marker) > longestCompared {
		return err
	}
	var labels []string
	for _, h := range o.headings {
		if len(h.title) <= longestCompared && !strings.ContainsFunc(h.title, unicode.IsControl) {
			labels = append(labels, h.label())
		}
	}
	return err.Suggesting(marker, labels)
}

// locateText finds a marker that is not spelled as a heading. It must occur once,
// and take no part of a word or of a heading: a mistyped name must not select its neighbour.
func (o outline) locateText(marker string) (place, error) {
	at, err := findOnce(o.text, marker)
	if err != nil {
		return place{}, o.explainText(marker, refusal.From(err))
	}
	var section heading
	if i := o.firstFrom(at.end); i > 0 {
		section = o.headings[i-1]
	}
	endsInHeading := at.end <= section.end
	if endsInHeading && section.title == strings.TrimSpace(marker) {
		return place{section.span, true, section}, nil
	}
	firstLine, _, _ := strings.Cut(marker, "\n")
	_, opensAsHeading := asHeading(firstLine)
	_, opensAtHeading := o.headingAt(o.lineStart(at.start))
	cutsHeading := endsInHeading && at.end < section.end ||
		(opensAsHeading || opensAtHeading) && (!opensAtHeading || at.start != o.lineStart(at.start))
	if cutsHeading || splitsWord(o.text, at.start) || splitsWord(o.text, at.end) {
		err := refusal.MarkerNotFound.New("%s is only part of a word or of a heading, on line %d",
			refusal.Quote(marker), lineNumber(o.text, at.start))
		return place{}, o.suggesting(err, marker)
	}
	return place{at, false, section}, nil
}

// explainText points from a text that is missing or repeated to the heading that it may have meant.
func (o outline) explainText(marker string, err *refusal.Error) error {
	title := strings.TrimSpace(marker)
	for _, h := range o.headings {
		if h.title == title {
			return err.WithHint("For the heading on line %d, give %s.", lineNumber(o.text, h.start), o.spell(h))
		}
	}
	if err.Code == refusal.MarkerNotFound {
		return o.suggesting(err, marker)
	}
	return err
}

func splitsWord(flat string, at int) bool {
	inWord := func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	before, _ := utf8.DecodeLastRuneInString(flat[:at])
	after, _ := utf8.DecodeRuneInString(flat[at:])
	return inWord(before) && inWord(after)
}

// findOnce counts matches that overlap as several.
func findOnce(flat, find string) (span, error) {
	first := strings.Index(flat, find)
	if first < 0 {
		return span{}, refusal.MarkerNotFound.New("the document does not contain %s", refusal.Quote(find))
	}
	if gap := strings.Index(flat[first+1:], find); gap >= 0 {
		return span{}, refusal.MarkerAmbiguous.New("%s occurs more than once: on line %d and again on line %d",
			refusal.Quote(find), lineNumber(flat, first), lineNumber(flat, first+1+gap))
	}
	return span{first, first + len(find)}, nil
}
