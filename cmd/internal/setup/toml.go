package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxKeyParts bounds the name of a table, which each statement under it copies.
const maxKeyParts = 32

// tomlFile is a valid TOML file, with the place of each statement as it was read.
type tomlFile struct {
	*file
	servers    map[string]launch
	shellSeats string // the value of seatVariable for Codex's shell
	statements []statement
}

// statement is a table's heading, or a key with its value.
type statement struct {
	key     []string // in full, from the root
	heading bool
	lines   span // whole, with the last line's ending
	lastKey int  // where the last part of its key starts
	value   span
	strings []string // among the elements of its value
}

func parseTOML(f *file) (*tomlFile, error) {
	if f.count("[{,.=") > maxMarks {
		return nil, f.refuse(1, fmt.Sprintf("the file has over %d brackets, commas, dots and equals signs", maxMarks))
	}
	var config struct {
		Servers map[string]launch `toml:"mcp_servers"`
		Shell   struct {
			Set map[string]string `toml:"set"`
		} `toml:"shell_environment_policy"`
	}
	if err := toml.Unmarshal([]byte(f.text), &config); err != nil {
		line := 1
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = placed.Position()
		}
		return nil, f.refuse(line, "this is not valid TOML, repeats a key, or gives an MCP server or the shell a value of the wrong type")
	}

	t := &tomlFile{file: f, servers: config.Servers, shellSeats: config.Shell.Set[seatVariable]}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(f.text)); parser.NextExpression(); {
		s := t.statementOf(parser.Expression())
		if s.heading {
			table = s.key
		} else {
			s.key = slices.Concat(table, s.key)
		}
		if len(s.key) > maxKeyParts {
			return nil, f.refuse(f.lineAt(s.lastKey), fmt.Sprintf("a key has over %d parts", maxKeyParts))
		}
		t.statements = append(t.statements, s)
	}
	return t, nil
}

func (t *tomlFile) statementOf(node *unstable.Node) statement {
	s := statement{heading: node.Kind != unstable.KeyValue}
	var end int
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		s.key = append(s.key, string(part.Data))
		s.lastKey, end = int(part.Raw.Offset), int(part.Raw.Offset+part.Raw.Length)
	}
	if !s.heading {
		s.value = span{len(t.text) - len(strings.TrimLeft(t.text[end:], " \t=")), int(node.Raw.Offset + node.Raw.Length)}
		end = s.value.to
		for elements := node.Value().Children(); elements.Next(); {
			if element := elements.Node(); element.Kind == unstable.String {
				s.strings = append(s.strings, string(element.Data))
			}
		}
	}
	s.lines = span{t.lineStart(s.lastKey), len(t.text)}
	if rest := strings.IndexByte(t.text[end:], '\n'); rest >= 0 {
		s.lines.to = end + rest + 1
	}
	return s
}

func (s statement) under(key []string) bool {
	return len(s.key) >= len(key) && slices.Equal(s.key[:len(key)], key)
}

// find returns the statement that gives exactly this key a value, or nil.
func (t *tomlFile) find(key ...string) *statement {
	for i, s := range t.statements {
		if !s.heading && slices.Equal(s.key, key) {
			return &t.statements[i]
		}
	}
	return nil
}

// lineOf is the first line that defines a key, or the inline table that holds it.
func (t *tomlFile) lineOf(key ...string) int {
	for _, s := range t.statements {
		if s.under(key) || !s.heading && s.under(key[:min(len(key), len(s.key))]) {
			return t.lineAt(s.lines.from)
		}
	}
	return 1
}

// append adds a table after a blank line. The file ends with a line break only if it did before.
func (t *tomlFile) append(lines ...string) {
	table := strings.Join(lines, t.newline)
	switch {
	case t.text == "":
		t.text = table + t.newline
	case strings.HasSuffix(t.text, "\n"):
		t.text += t.newline + table + t.newline
	default:
		t.text += t.newline + t.newline + table
	}
}

// remove is the inverse of append, and takes the tables under the key too. Lines of comment stay.
func (t *tomlFile) remove(key ...string) {
	ended := strings.HasSuffix(t.text, "\n")
	for _, s := range slices.Backward(t.statements) {
		if !s.under(key) {
			continue
		}
		cut := s.lines
		if s.heading && strings.HasSuffix("\n"+t.text[:cut.from], "\n"+t.newline) {
			cut.from -= len(t.newline)
		} else if cut.from == 0 && strings.HasPrefix(t.text[cut.to:], t.newline) {
			cut.to += len(t.newline)
		}
		t.splice(cut, "")
	}
	if !ended {
		t.text = strings.TrimSuffix(t.text, t.newline)
	}
}

// setString changes the value of a key in a table, where an empty value stands for no key.
// It follows the way in which the file writes the table. The caller must parse the result.
func (t *tomlFile) setString(table []string, name, have, want string) {
	pair := func(value string) string { return name + " = " + encode(value) }
	own := t.find(append(slices.Clone(table), name)...)
	inline := t.find(table...)
	siblings := slices.DeleteFunc(slices.Clone(t.statements), func(s statement) bool {
		return s.heading || len(s.key) != len(table)+1 || !s.under(table)
	})
	switch {
	case inline != nil:
		text := t.text[inline.value.from:inline.value.to]
		switch {
		case have != "" && want != "":
			text = strings.Replace(text, pair(have), pair(want), 1)
		case have != "":
			text = strings.NewReplacer(pair(have)+",", "", pair(have), "").Replace(text)
		case strings.Contains(text, "="):
			text = "{" + pair(want) + "," + text[1:]
		default:
			text = "{" + pair(want) + text[1:]
		}
		t.splice(inline.value, text)
	case own != nil && want != "":
		t.splice(own.value, encode(want))
	case own != nil && len(siblings) == 1:
		t.remove(table...)
	case own != nil:
		t.splice(own.lines, "")
	case len(siblings) > 0: // above the first, and with the same dotted key if it has one
		first := siblings[0]
		t.splice(span{first.lines.from, first.lines.from}, t.text[first.lines.from:first.lastKey]+pair(want)+t.newline)
	default:
		t.append("["+strings.Join(table, ".")+"]", pair(want))
	}
}
