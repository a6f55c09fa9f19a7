package document

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
)

// Op is a way to change a text.
type Op string

// The operations.
const (
	Full           Op = "full"            // the text becomes Content, byte for byte
	Append         Op = "append"          // Content goes at the end, with no separator
	InsertAfter    Op = "insert_after"    // two line ends and Content go right after Marker
	ReplaceSection Op = "replace_section" // what follows Marker in its section becomes a line end and Content
	DeleteSection  Op = "delete_section"  // Marker and the rest of its section go
	ReplaceText    Op = "replace_text"    // the only occurrence of Find becomes Replace
)

// Ops lists the operations.
func Ops() []Op {
	return []Op{Full, Append, InsertAfter, ReplaceSection, DeleteSection, ReplaceText}
}

// ParseOp reads an operation's name in any case, with - or _.
func ParseOp(typed string) (Op, error) {
	op := Op(strings.ReplaceAll(strings.ToLower(typed), "-", "_"))
	if !slices.Contains(Ops(), op) {
		return "", unknownOp(typed)
	}
	return op, nil
}

func unknownOp(typed string) error {
	var names []string
	for _, op := range Ops() {
		names = append(names, string(op))
	}
	return refusal.UnknownPatchOp.New("%s is not a patch operation", refusal.Quote(typed)).Suggesting(typed, names)
}

// members names what the operation takes; nothing, if it is unknown.
func (op Op) members() []string {
	switch op {
	case Full, Append:
		return []string{"content"}
	case InsertAfter, ReplaceSection:
		return []string{"marker", "content"}
	case DeleteSection:
		return []string{"marker"}
	case ReplaceText:
		return []string{"find", "replace"}
	}
	return nil
}

// Patch is one change to a text. Members that its Op does not take are empty.
type Patch struct {
	Op      Op     `json:"op"`
	Marker  string `json:"marker,omitempty"`
	Content string `json:"content,omitempty"`
	Find    string `json:"find,omitempty"`
	Replace string `json:"replace,omitempty"`
}

// Apply returns the patched text, which passes CheckText and may equal text.
// Every byte outside the patched span is kept. Except with Full, matching takes
// LF and CRLF as the same and skips a leading byte order mark, and what is
// inserted takes the line ending of text.
func (p Patch) Apply(text string) (string, error) {
	if err := p.check(); err != nil {
		return "", err
	}
	if p.Op == Full {
		return p.Content, nil
	}
	old, insert, err := p.plan(flatten(text))
	if err != nil {
		return "", err
	}
	insert = strings.ReplaceAll(insert, "\n", lineEnding(text))
	patched := text[:unflatten(text, old.start)] + insert + text[unflatten(text, old.end):]
	if err := CheckText(patched); err != nil {
		return "", err
	}
	return patched, nil
}

func (p Patch) check() error {
	takes := p.Op.members()
	if takes == nil {
		return unknownOp(string(p.Op))
	}
	for _, member := range []struct{ name, value string }{
		{"marker", p.Marker}, {"content", p.Content}, {"find", p.Find}, {"replace", p.Replace},
	} {
		if member.value != "" && !slices.Contains(takes, member.name) {
			return refusal.BadPatch.New("%s takes %s, not %s", p.Op, strings.Join(takes, " and "), member.name)
		}
		if err := CheckText(member.value); err != nil {
			return err
		}
	}
	switch {
	case slices.Contains(takes, "marker") && strings.TrimSpace(flatten(p.Marker)) == "":
		return refusal.BadPatch.New("%s needs a marker, such as a heading", p.Op)
	case p.Op == ReplaceText && flatten(p.Find) == "":
		return refusal.BadPatch.New("%s needs the text to find", p.Op)
	}
	return nil
}

// span is a range of bytes in a flattened text.
type span struct{ start, end int }

// plan says which span of a flattened text gives way, and to what.
func (p Patch) plan(flat string) (old span, insert string, err error) {
	content := flatten(p.Content)
	switch p.Op {
	case Append:
		return span{len(flat), len(flat)}, content, nil
	case ReplaceText:
		old, err = findOnce(flat, flatten(p.Find))
		return old, flatten(p.Replace), err
	}
	marker, end, err := findSection(flat, flatten(p.Marker))
	switch p.Op {
	case InsertAfter:
		return span{marker.end, marker.end}, "\n\n" + content, err
	case ReplaceSection:
		return span{marker.end, end}, "\n" + content, err
	default:
		return span{marker.start, end}, "", err
	}
}

// findOnce counts matches that overlap as several.
func findOnce(flat, find string) (span, error) {
	first := strings.Index(flat, find)
	if first < 0 {
		return span{}, refusal.MarkerNotFound.New("the document does not contain %s", refusal.Quote(find))
	}
	if gap := strings.Index(flat[first+1:], find); gap >= 0 {
		line := func(at int) int { return 1 + strings.Count(flat[:at], "\n") }
		return span{}, refusal.MarkerAmbiguous.New("%s occurs more than once: on line %d and again on line %d",
			refusal.Quote(find), line(first), line(first+1+gap))
	}
	return span{first, first + len(find)}, nil
}
