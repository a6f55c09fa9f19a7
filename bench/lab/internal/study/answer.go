package study

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Field is one line of an answer: a choice among some words.
type Field struct {
	Name     string   `json:"name"`
	Asks     string   `json:"-"` // it is registered as part of the prompt
	Choices  []string `json:"choices"`
	Expected string   `json:"expected"`
}

// Form ends a prompt with its questions. It shows nothing of what is expected.
func Form(fields []Field) string {
	text := "Answer these questions.\n"
	for _, f := range fields {
		text += fmt.Sprintf("- %s (one of %s). %s\n", f.Name, strings.Join(f.Choices, ", "), f.Asks)
	}
	return text + "Reply with one line for each: its name, a colon and your choice. Write nothing else.\n"
}

var (
	thinking = regexp.MustCompile(`(?s)^.*</think>|<think>.*$`)
	anySpace = regexp.MustCompile(`\p{Zs}`)
)

// Said is a reply without the reasoning that some models put before it, and with plain spaces.
func Said(reply string) string {
	return anySpace.ReplaceAllString(thinking.ReplaceAllString(reply, ""), " ")
}

// Answer is the choice for each field, in the fields' order.
type Answer []string

var nextField = regexp.MustCompile(`,\s*"?\w+"?\s*:.*`) // on the same line

// parse forgives letter case, Markdown, JSON and other lines. It fails if a field is missing, hedged, unknown or given two ways.
func parse(fields []Field, reply string) (answer Answer, ok bool) {
	const marks = "[ \t\r*`\"']*"
	said := strings.ToLower(Said(reply))
	for _, f := range fields {
		line := regexp.MustCompile(`(?m)(?:^[-\d.) \t]*|[{,])` + marks + regexp.QuoteMeta(f.Name) + marks + `:([^\n]*)`)
		var given []string
		for _, match := range line.FindAllStringSubmatch(said, -1) {
			value := nextField.ReplaceAllString(match[1], "")
			given = append(given, strings.NewReplacer(" ", "_", "-", "_").Replace(strings.Trim(value, " \t\r*`\"'.,}")))
		}
		if given = slices.Compact(given); len(given) != 1 || !slices.Contains(f.Choices, given[0]) {
			return nil, false
		}
		answer = append(answer, given[0])
	}
	return answer, true
}

// Answer returns the call's choices, if it has a reply that can be parsed.
func (c Call) Answer(fields []Field) (answer Answer, ok bool) {
	if c.Reply == nil {
		return nil, false
	}
	return parse(fields, c.Reply.Text)
}

// Tally keeps apart the calls that can cause no finding.
type Tally struct {
	Answered int `json:"answered"`
	Unparsed int `json:"unparsed"`
	CutShort int `json:"cut_short"` // of the unparsed, by the limit on tokens
	Errors   int `json:"errors"`
	Skipped  int `json:"skipped"`
}

// Count adds a call.
func (t *Tally) Count(c Call, parsed bool) {
	switch {
	case parsed:
		t.Answered++
	case c.Reply != nil:
		if t.Unparsed++; c.Reply.Finish == "length" {
			t.CutShort++
		}
	case c.Error != nil:
		t.Errors++
	default:
		t.Skipped++
	}
}

func (t Tally) String() string {
	var cut string
	if t.CutShort > 0 {
		cut = fmt.Sprintf(" (%d cut short by --max-tokens)", t.CutShort)
	}
	return fmt.Sprintf("%d answered, %d unparsed%s, %d failed, %d skipped", t.Answered, t.Unparsed, cut, t.Errors, t.Skipped)
}
