package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/saipost/saipost/internal/text/jsonsize"
	"github.com/tailscale/hujson"
)

const (
	// maxMarks bounds a parser's recursion and memory in a file that may hold comments, where only its punctuation can be counted.
	maxMarks = 100_000
	// maxItems bounds the tree of a file of plain JSON.
	maxItems = 500_000
)

// count returns how many bytes of the file are one of marks.
func (f *file) count(marks string) (n int) {
	for _, mark := range marks {
		n += strings.Count(f.text, string(mark))
	}
	return n
}

// document is a JSON file under edit. A place in it is a JSON pointer.
// The first fault is kept in err, and no edit follows it.
type document struct {
	*file
	root    hujson.Value
	receipt *receipt
	err     error
}

func (j *job) editJSON(f *file, edit func(*document) error) error {
	d := &document{file: f, receipt: j.receipt}
	comments := j.Host == Gemini
	// A file with no value in it gets an object in front, and an undo takes that away again.
	bare := isBlank(f.text) || comments && hujson.Extra(f.text+"\n").IsValid()
	if bare && j.Undo {
		return nil
	}
	if bare {
		f.text = "{}" + f.newline + f.text
	}
	if err := d.check(comments); err != nil {
		return err
	}
	if !bare && !j.Undo {
		d.noteIfEmpty("")
	}
	if err := edit(d); err != nil {
		return err
	}
	j.warnOfJSON(d)
	return d.err
}

// check parses the file, and refuses what the host would: hujson alone also takes trailing commas.
func (d *document) check(comments bool) error {
	standard := []byte(d.text)
	if comments {
		if d.count("[{,") > maxMarks {
			return d.refuse(1, fmt.Sprintf("the file has over %d brackets and commas", maxMarks))
		}
		d.parse()
		if d.err != nil {
			return d.err
		}
		for value := range d.root.All() {
			if comma := trailingComma(value); comma >= 0 {
				return d.refuse(d.lineAt(comma), "JSON allows no comma after the last entry")
			}
		}
		plain := d.root.Clone()
		plain.Standardize()
		standard = plain.Pack()
	}
	if jsonsize.Of(standard).Items > maxItems {
		return d.refuse(1, fmt.Sprintf("the file has over %d values", maxItems))
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(standard, new(json.RawMessage)), &syntax) {
		offset := min(max(int(syntax.Offset)-1, 0), len(d.text)-1)
		why := "this is not valid JSON"
		if d.text[offset] == '/' {
			why = "the host allows no comments in this file"
		} else if strings.HasSuffix(strings.TrimRight(d.text[:offset], whiteSpace), ",") && strings.ContainsRune("]}", rune(d.text[offset])) {
			why = "JSON allows no comma after the last entry"
		}
		return d.refuse(d.lineAt(offset), why)
	}
	d.parse()
	if d.err == nil && d.root.Value.Kind() != '{' {
		return d.refuse(d.lineAt(d.root.StartOffset), "the settings are not a JSON object")
	}
	return d.err
}

func (d *document) parse() {
	root, err := hujson.Parse([]byte(d.text + "\n")) // a last comment need not end its line
	if err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // it gives the place in no other way
		d.err = d.refuse(min(line, d.lineAt(len(d.text))), "this is not valid JSON")
		return
	}
	d.root = root
}

func trailingComma(container *hujson.Value) int {
	if all := entries(container); len(all) > 0 {
		if last := all[len(all)-1].value; last.AfterExtra != nil {
			return last.EndOffset + len(last.AfterExtra)
		}
	}
	return -1
}

// entry is a member of an object, or an element of an array under its index.
type entry struct {
	name         string
	first, value *hujson.Value // first is a member's name, or else the value
}

func entries(container *hujson.Value) (all []entry) {
	if container == nil {
		return nil
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			member := &c.Members[i]
			all = append(all, entry{stringOf(&member.Name), &member.Name, &member.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, entry{strconv.Itoa(i), &c.Elements[i], &c.Elements[i]})
		}
	}
	return all
}

// stringOf returns "" for all but a string.
func stringOf(value *hujson.Value) string {
	if value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			return literal.String()
		}
	}
	return ""
}

// compact is a value without its white space and comments.
func compact(value *hujson.Value) string {
	if value == nil {
		return ""
	}
	plain := value.Clone()
	plain.Minimize()
	return plain.String()
}

func (d *document) literal(place string) string { return compact(d.root.Find(place)) }

// expect refuses a member of the wrong kind, or one that is there twice: a host reads the last, a person the first.
func (d *document) expect(parent, name string, kind hujson.Kind) error {
	seen := false
	for _, member := range entries(d.root.Find(parent)) {
		switch {
		case member.name != name:
			continue
		case seen:
			return d.refuse(d.lineAt(member.first.StartOffset), fmt.Sprintf("%q is there twice", name))
		case member.value.Value.Kind() != kind:
			want := map[hujson.Kind]string{'{': "an object", '[': "an array"}[kind]
			return d.refuse(d.lineAt(member.first.StartOffset), fmt.Sprintf("%q is not %s", name, want))
		}
		seen = true
	}
	return nil
}

// encode writes JSON on one line. Its strings, and arrays of them, are TOML too.
func encode[T string | []string | launch | handler | group | []emptyPlace](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // none of these types can fail
	return strings.TrimSuffix(text.String(), "\n")
}
