package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const whiteSpace = " \t\r\n"

func isBlank(text string) bool { return strings.Trim(text, whiteSpace) == "" }

func inside(container *hujson.Value) span {
	return span{container.StartOffset + 1, container.EndOffset - 1}
}

func parentOf(place string) string { return place[:strings.LastIndexByte(place, '/')] }

// edit replaces one range of the text, and reads the result so that later offsets are right.
func (d *document) edit(at span, with string) {
	if d.err == nil {
		d.splice(at, with)
		d.parse()
	}
}

// indentAt is the indentation of the line that holds offset.
func (d *document) indentAt(offset int) string {
	line := d.text[d.lineStart(offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step is what the file indents one level by.
func (d *document) step() string {
	if all := entries(&d.root); len(all) > 0 {
		return cmp.Or(d.indentAt(all[0].first.StartOffset), "  ")
	}
	return "  "
}

// spread reports whether a container has its entries on lines of their own. An empty one follows its parent.
func (d *document) spread(place string) bool {
	container := d.root.Find(place)
	within, all := inside(container), entries(container)
	if len(all) > 0 {
		return strings.Contains(d.text[within.from:all[0].first.StartOffset]+d.text[all[len(all)-1].value.EndOffset:within.to], "\n")
	}
	if text := d.text[within.from:within.to]; strings.Contains(text, "\n") || !isBlank(text) {
		return strings.Contains(text, "\n")
	}
	return place == "" || d.spread(parentOf(place))
}

func (d *document) layOut(value, indent string) string {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(value), indent, d.step()) // the value is our own
	return strings.ReplaceAll(text.String(), "\n", d.newline)
}

// add appends a value to an array or, given a name, to an object, in the manner of its neighbours.
func (d *document) add(place, name, value string) {
	if d.err != nil {
		return
	}
	container := d.root.Find(place)
	within, all := inside(container), entries(container)
	// It goes below any comment at the end, which stays with what it describes.
	at := len(strings.TrimRight(d.text[:within.to], whiteSpace))
	lineEnd := strings.IndexAny(d.text[at:within.to], "\r\n")
	at += max(lineEnd, 0)

	lead, colon, tail := "", ":", ""
	if d.spread(place) {
		indent := d.indentAt(container.StartOffset) + d.step()
		if len(all) > 0 {
			indent = d.indentAt(all[len(all)-1].first.StartOffset)
		} else if lineEnd < 0 && at == within.from {
			tail = d.newline + d.indentAt(container.StartOffset)
		}
		lead, colon, value = d.newline+indent, ": ", d.layOut(value, indent)
	}
	if name != "" {
		lead += encode(name) + colon
	}
	if len(all) == 0 {
		d.edit(span{at, at}, lead+value+tail)
		return
	}
	end := all[len(all)-1].value.EndOffset
	d.edit(span{end, at}, ","+d.text[end:at]+lead+value)
}

// ensure makes a member with the given empty value, or notes that the user's own is empty.
func (d *document) ensure(place, empty string) {
	if d.root.Find(place) == nil {
		d.add(parentOf(place), path.Base(place), empty)
	} else {
		d.noteIfEmpty(place)
	}
}

func (d *document) noteIfEmpty(place string) {
	if container := d.root.Find(place); len(entries(container)) == 0 {
		blank := d.text[inside(container).from:inside(container).to]
		if !isBlank(blank) {
			blank = ""
		}
		d.receipt.note(d.path+"#"+place, blank)
	}
}

// replace gives an existing member another value.
func (d *document) replace(place, value string) {
	old := d.root.Find(place)
	if strings.Contains(d.text[old.StartOffset:old.EndOffset], "\n") {
		value = d.layOut(value, d.indentAt(old.StartOffset))
	}
	d.edit(span{old.StartOffset, old.EndOffset}, value)
}

// remove is the inverse of add. It then removes each container that this empties, unless the user made it.
func (d *document) remove(place string) {
	if d.err != nil {
		return
	}
	parent := parentOf(place)
	all, value := entries(d.root.Find(parent)), d.root.Find(place)
	i := slices.IndexFunc(all, func(e entry) bool { return e.value == value })
	start, gap := all[i].first.StartOffset, string(all[i].first.BeforeExtra)
	cut := span{len(strings.TrimRight(d.text[:start], whiteSpace)), value.EndOffset}
	cut.from += max(strings.IndexAny(d.text[cut.from:start], "\r\n"), 0)

	var kept string
	if i < len(all)-1 {
		kept = string(value.AfterExtra)
		cut.to += len(kept) + len(",")
	}
	if rest := kept + d.text[cut.to:]; strings.Contains(gap, "//") && !strings.HasPrefix(rest, d.newline) {
		cut.from = start // the line break ends a comment
	}
	if i > 0 && i == len(all)-1 {
		comma := start - len(gap) - len(",")
		cut.from, kept = comma, d.text[comma+1:cut.from]
	}
	d.edit(cut, kept)
	if len(all) == 1 {
		d.prune(parent)
	}
}

func (d *document) prune(place string) {
	container := d.root.Find(place)
	if d.err != nil || !isBlank(d.text[inside(container).from:inside(container).to]) {
		return
	}
	switch blank, wasThere := d.receipt.found(d.path + "#" + place); {
	case wasThere:
		d.edit(inside(container), blank)
	case place != "":
		d.remove(place)
	case container.StartOffset == 0:
		d.text = strings.TrimPrefix(d.text[container.EndOffset:], d.newline)
	}
}
