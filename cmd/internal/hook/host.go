package hook

import (
	"os"
	"strconv"
)

// Other hosts run the hooks in Claude Code's settings too, and one that is started
// from Claude Code's shell inherits its variables. So a variable alone names no host.

// inClaudeTerminal reports whether Claude Code's terminal interface is this process's host, or further up.
func inClaudeTerminal() bool {
	return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0"
}

// fromClaude reports whether the Claude Code that set the variables also sent the event.
func (e event) fromClaude() bool {
	session, process := os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CLAUDE_PID")
	switch {
	case process == strconv.Itoa(os.Getppid()):
		return true
	case underCopilot() || e.Session == "":
		return false
	case session != "":
		return session == e.Session
	}
	// A Claude Code that names neither its process nor its session is known by what only the others send.
	return process == "" && !bool(e.Dated) && e.CodexTurn == "" && e.CursorVersion == ""
}

func (e event) fromCopilot() bool { return underCopilot() && bool(e.Dated) }

func underCopilot() bool { return os.Getenv("COPILOT_CLI") != "" }
