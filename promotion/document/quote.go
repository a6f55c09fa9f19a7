package document

import "strings"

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
