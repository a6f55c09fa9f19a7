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
func (p Patch) Unquote(base string) (Patch, *[2]int) {
	words := withLF(*p.quoted())
	start := strings.Index(withLF(base), words)
	if words == "" || start < 0 {
		return p, nil
	}
	*p.quoted() = ""
	return p, &[2]int{start, start + len(words)}
}

// Requote puts them back, if base has that range.
func (p Patch) Requote(base string, at [2]int) Patch {
	if base = withLF(base); 0 <= at[0] && at[0] <= at[1] && at[1] <= len(base) {
		*p.quoted() = base[at[0]:at[1]]
	}
	return p
}
