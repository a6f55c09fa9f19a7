package markdown

import (
	"slices"
	"strings"
)

// setting is the start of one in YAML or TOML.
var setting = lazy(`^([A-Za-z_][\w-]*)\s*[:=](.*)$`)

// front is what the front matter says about the notes of a file.
type front struct {
	length      int     // in bytes
	context     []block // the file's title, and the paths that it applies to
	description []block
}

// front reads the settings that hosts give a meaning, and leaves out the rest.
// A file that merely opens with a horizontal rule has none.
func (f *file) front() (matter front) {
	length := FrontMatter(f.text)
	all := strings.Split(strings.TrimSuffix(f.text[:length], "\n"), "\n")
	if len(all) < 3 || !setting().MatchString(all[1]) {
		return matter
	}
	matter.length = length
	starts := func(text string) bool { return setting().MatchString(text) }
	for at := 1; at < len(all)-1; {
		end := len(all) - 1
		if next := slices.IndexFunc(all[at+1:end], starts); next >= 0 {
			end = at + 1 + next
		}
		parts := setting().FindStringSubmatch(all[at])
		b := block{text: valueOf(parts[2], all[at+1:end]), from: []lines{{at + 1, end}}}
		key := strings.ToLower(parts[1])
		switch {
		case b.text != "" && key == "description":
			matter.description = append(matter.description, b)
		case b.text == "" || len(b.text) > maxContext || len(matter.context) == maxDepth:
			f.omit(b.from[0], Setting)
		case key == "name" || key == "title":
			matter.context = append(matter.context, b)
		case key == "paths" || key == "globs" || key == "applyto":
			b.text = "for " + b.text
			matter.context = append(matter.context, b)
		default:
			f.omit(b.from[0], Setting)
		}
		at = end
	}
	return matter
}

// valueOf joins a setting's lines, without the marks of quoting and of folding.
func valueOf(first string, more []string) string {
	unquoted := func(text string) string {
		text = strings.TrimSpace(text)
		if len(text) > 1 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
			return text[1 : len(text)-1]
		}
		return text
	}
	var value strings.Builder
	if strings.Trim(first, " \t>|+-") != "" {
		value.WriteString(unquoted(first))
	}
	for _, text := range more {
		text, listed := strings.CutPrefix(strings.TrimSpace(text), "- ")
		if listed && value.Len() > 0 {
			value.WriteString(",")
		}
		value.WriteString(" " + unquoted(text))
	}
	return strings.TrimSpace(value.String())
}
