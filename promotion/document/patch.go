package document

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/shape"
)

// Op is a way to change a text.
type Op string

// The operations.
const (
	Full           Op = "full"            // the text becomes Content, byte for byte
	Append         Op = "append"          // Content goes at the end, on lines of its own
	InsertAfter    Op = "insert_after"    // a blank line and Content go after Marker's line
	ReplaceSection Op = "replace_section" // what follows Marker in its section becomes Content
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

// members names what each operation takes.
var members = map[Op][]string{
	Full: {"content"}, Append: {"content"}, InsertAfter: {"marker", "content"}, ReplaceSection: {"marker", "content"},
	DeleteSection: {"marker"}, ReplaceText: {"find", "replace"},
}

// Patch is one change to a text. Members that its Op does not take are empty.
type Patch struct {
	Op      Op     `json:"op"`
	Marker  string `json:"marker,omitempty"`
	Content string `json:"content,omitempty"`
	Find    string `json:"find,omitempty"`
	Replace string `json:"replace,omitempty"`
}

// Apply returns the patched text, which is UTF-8 text of at most MaxText bytes and may equal text.
// Every byte outside the patched span is kept. Except with Full, matching takes
// LF and CRLF as the same and skips a leading byte order mark, and what is
// inserted takes the line ending of text. A marker that fits several places is
// refused, and so is content that would hide or regroup the sections around it.
func (p Patch) Apply(text string) (string, error) {
	if err := p.check(); err != nil {
		return "", err
	}
	if p.Op == Full {
		return p.Content, nil
	}
	s, err := p.plan(flatten(text))
	if err != nil {
		return "", err
	}
	insert := strings.ReplaceAll(s.with, "\n", lineEnding(text))
	patched := text[:unflatten(text, s.start)] + insert + text[unflatten(text, s.end):]
	if err := shape.Text(patched); err != nil {
		return "", err
	}
	return patched, nil
}

func (p Patch) check() error {
	takes := members[p.Op]
	if takes == nil {
		return unknownOp(string(p.Op))
	}
	for _, member := range []struct{ name, value string }{
		{"marker", p.Marker}, {"content", p.Content}, {"find", p.Find}, {"replace", p.Replace},
	} {
		if member.value != "" && !slices.Contains(takes, member.name) {
			return refusal.BadPatch.New("%s takes %s, not %s", p.Op, strings.Join(takes, " and "), member.name)
		}
		if err := shape.Text(member.value); err != nil {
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

// plan says which span of a flattened text gives way, and to what.
func (p Patch) plan(flat string) (splice, error) {
	o := readDocument(flat)
	switch p.Op {
	case Append:
		return o.appendLines(flatten(p.Content))
	case ReplaceText:
		return o.replaceText(flatten(p.Find), flatten(p.Replace))
	}
	at, err := o.locate(flatten(p.Marker))
	if err != nil {
		return splice{}, err
	}
	switch p.Op {
	case InsertAfter:
		return o.insertAfter(at, flatten(p.Content))
	case ReplaceSection:
		return o.replaceSection(at, flatten(p.Content))
	default:
		return o.deleteSection(at)
	}
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// quoted is the member of a patch that repeats part of its base.
func (p *Patch) quoted() *string {
	if p.Op == ReplaceText {
		return &p.Find
	}
	return &p.Marker
}

// Unquote takes out of a patch the words that it repeats from its base, and says where they are.
// A marker that spells a heading otherwise than base does stands as that heading, and keeps only its ordinal.
func (p Patch) Unquote(base string) (Patch, *[2]int) {
	words := withLF(*p.quoted())
	if words == "" {
		return p, nil
	}
	if start := strings.Index(withLF(base), words); start >= 0 {
		*p.quoted() = ""
		return p, &[2]int{start, start + len(words)}
	}
	o := readDocument(flatten(base))
	at, err := o.locate(flatten(p.Marker))
	if err != nil || p.Marker == "" {
		return p, nil
	}
	p.Marker = ""
	if at.isHeading {
		p.Marker = o.ordinal(at.section)
	}
	mark, _ := splitMark(base)
	return p, &[2]int{len(mark) + at.start, len(mark) + at.end}
}

// Requote puts them back, if base has that range.
func (p Patch) Requote(base string, at [2]int) Patch {
	base = withLF(base)
	if 0 <= at[0] && at[0] <= at[1] && at[1] <= len(base) {
		*p.quoted() = base[at[0]:at[1]] + *p.quoted()
	}
	return p
}
