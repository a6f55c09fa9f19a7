package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
)

// Host is a program that runs an agent.
type Host string

// The hosts, by the names of their commands.
const (
	Claude Host = "claude"
	Codex  Host = "codex"
	Gemini Host = "gemini"
)

// traits are what sets a host apart, besides where its files are.
var traits = map[Host]struct {
	title, packageName string
	triggers           []trigger
}{
	Claude: {"Claude Code", "claude-code", []trigger{
		{"SessionStart", false}, {"SessionStart", true}, {"UserPromptSubmit", false}, {"PostToolUse", false},
		{"Stop", false}, {"Stop", true}, {"SessionEnd", false}, {"PreToolUse", false},
	}},
	Codex: {"Codex", "codex-cli", []trigger{ // SessionStart fires again after compaction
		{"SessionStart", false}, {"UserPromptSubmit", false}, {"PostToolUse", false}, {"Stop", false},
		{"SessionEnd", false}, {"PreToolUse", false},
	}},
	Gemini: {"Gemini CLI", "gemini-cli", []trigger{
		{"SessionStart", false}, {"BeforeAgent", false}, {"AfterTool", false}, {"AfterAgent", false}, {"PreCompress", false},
		{"SessionEnd", false}, {"BeforeTool", false},
	}},
}

// Title is the host's name in a sentence.
func (h Host) Title() string { return traits[h].title }

func (h Host) triggers() []trigger { return traits[h].triggers }

// Hosts lists every host.
func Hosts() []Host { return []Host{Claude, Codex, Gemini} }

// ParseHost takes the name of a host's command or package, in any letter case.
func ParseHost(name string) (Host, error) {
	word := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), " ", "-")
	for host, its := range traits {
		if word == string(host) || word == its.packageName {
			return host, nil
		}
	}
	return "", refusal.UnknownHost.New("%s is not a host that saipost can set up", refusal.Quote(name))
}

// trigger is one hook that a seat needs.
type trigger struct {
	event string
	wake  bool
}

// matcher keeps the hook that runs before a tool to the tools that edit files. Any other hook has none.
func (h Host) matcher(t trigger) string {
	switch {
	case t.event == "BeforeTool":
		return "^(write_file|replace)$"
	case t.event == "PreToolUse" && h == Codex:
		return "apply_patch"
	case t.event == "PreToolUse":
		return "Edit|Write|MultiEdit|NotebookEdit"
	}
	return ""
}

// timeout is how long a hook may run, in the host's unit.
func (h Host) timeout(t trigger) int64 {
	span := 5 * time.Second
	switch {
	case t.wake:
		span = 24 * time.Hour
	case t.event == "SessionEnd" && h == Codex: // the most that it allows
		span = 3 * time.Second
	}
	if h == Gemini {
		return span.Milliseconds()
	}
	return int64(span / time.Second)
}

// layout says where a host looks. The two files may be one.
type layout struct {
	folder  string // the host's own, which setup makes if need be
	servers string
	hooks   string
}

func (h Host) layoutIn(folder string) layout {
	settings := filepath.Join(folder, "settings.json")
	switch h {
	case Claude:
		return layout{folder, filepath.Join(filepath.Dir(folder), ".mcp.json"), settings}
	case Codex:
		return layout{folder, filepath.Join(folder, "config.toml"), filepath.Join(folder, "hooks.json")}
	default:
		return layout{folder, settings, settings}
	}
}

func (h Host) folderName() string { return "." + string(h) }

func (h Host) projectLayout(project string) (layout, error) {
	project, err := filepath.Abs(project)
	if err != nil {
		return layout{}, refusal.BadSetupPath.New("the working folder is gone: %v", err)
	}
	if info, err := os.Stat(project); err != nil || !info.IsDir() {
		return layout{}, refusal.BadSetupPath.New("the project %q is not a folder", project)
	}
	return h.layoutIn(filepath.Join(project, h.folderName())), nil
}

func (h Host) userLayout() (layout, error) {
	home, _ := os.UserHomeDir() // needed only if no variable stands in for it
	var folder string
	switch h {
	case Claude:
		folder = os.Getenv("CLAUDE_CONFIG_DIR")
		home = cmp.Or(folder, home)
	case Codex:
		folder = os.Getenv("CODEX_HOME")
		home = cmp.Or(folder, home)
	case Gemini:
		home = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
	}
	if !filepath.IsAbs(home) {
		return layout{}, refusal.BadSetupPath.New("the user's settings for %s would be under %s, which is not an absolute path", h.Title(), refusal.Quote(home)).
			WithHint("Set HOME, and any of CLAUDE_CONFIG_DIR, CODEX_HOME and GEMINI_CLI_HOME that you use, to an absolute path.")
	}
	at := h.layoutIn(filepath.Clean(cmp.Or(folder, filepath.Join(home, h.folderName()))))
	if h == Claude {
		// An early installation has this file, and still reads it instead of the usual one.
		at.servers = filepath.Join(at.folder, ".config.json")
		if _, err := os.Stat(at.servers); err != nil {
			at.servers = filepath.Join(home, ".claude.json")
		}
	}
	return at, nil
}
