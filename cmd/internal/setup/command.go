package setup

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/saipost/saipost/envelope"
)

const (
	wakeFlag   = "--wake"
	execPrefix = "exec "
)

// launch is a program with its arguments, as every host spells an MCP server.
type launch struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// Command starts a line that sets a seat up in the same host, project and office, for hints.
func (r Request) Command() string {
	words := []string{"saipost", "setup", string(r.Host)}
	if r.Project != "" {
		words = append(words, "--project", r.Project)
	}
	if remote := slices.Index(r.Flags, "--office"); remote >= 0 {
		words = append(words, r.Flags[remote:]...)
	}
	return r.Host.shell().join(words)
}

func (r Request) server() launch {
	return launch{r.Program, append([]string{"mcp", "--as", r.Seat}, r.Flags...)}
}

func (r Request) hookLine(wake bool) string {
	// Forward slashes work on Windows too, and need no quotes in any of its shells.
	words := []string{filepath.ToSlash(r.Program), "hook", "--as", r.Seat}
	if wake {
		// With no shell left in between, the waiter sees its host die.
		return execPrefix + r.Host.shell().join(slices.Concat(words, []string{wakeFlag}, r.Flags))
	}
	return r.Host.shell().join(append(words, r.Flags...))
}

// seat returns the seat that l runs the subcommand for, or "".
func (l launch) seat(subcommand string) string {
	if len(l.Args) < 3 || l.Args[0] != subcommand || l.Args[1] != "--as" || envelope.CheckSeat(l.Args[2]) != nil {
		return ""
	}
	return l.Args[2]
}

// shell is the language of a hook's command line.
type shell struct {
	apostrophe string // stands for one inside single quotes
	call       string // goes before a program that is quoted
}

var (
	posix      = shell{apostrophe: `'\''`}
	powerShell = shell{apostrophe: `''`, call: "& "}
)

func (h Host) shell() shell {
	if runtime.GOOS == "windows" && h != Claude { // which uses Git Bash
		return powerShell
	}
	return posix
}

func (s shell) join(words []string) string {
	needsQuotes := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-_./:", c)
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", s.apostrophe) + "'"
		}
	}
	if quoted[0] != words[0] {
		quoted[0] = s.call + quoted[0]
	}
	return strings.Join(quoted, " ")
}

// split reads only what join writes. A line with anything more, such as a
// pipe or a variable, is the user's own and gives the zero launch.
func (s shell) split(line string) launch {
	line = strings.TrimPrefix(line, execPrefix)
	var words []string
	var word []byte
	inside := false
	for rest := strings.TrimPrefix(line, "& "); rest != ""; rest = rest[1:] {
		switch {
		case inside && strings.HasPrefix(rest, s.apostrophe):
			word, rest = append(word, '\''), rest[len(s.apostrophe)-1:]
		case rest[0] == '\'':
			inside = !inside
		case rest[0] == ' ' && !inside:
			words, word = append(words, string(word)), nil
		default:
			word = append(word, rest[0])
		}
	}
	words = append(words, string(word))
	if s.join(words) != line {
		return launch{}
	}
	return launch{words[0], words[1:]}
}
