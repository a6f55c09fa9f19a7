package hook

import (
	"encoding/json"
	"io"
	"os"
	"strconv"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/textfile"
)

// maxEvent has room for the tool results that an event carries.
const maxEvent = 64 << 20

// event is the part of a host's hook JSON that matters here.
type event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Continuing bool   `json:"stop_hook_active"`
	Trigger    string `json:"trigger"`
	Transcript string `json:"transcript_path"`
	CodexTurn  string `json:"turn_id"`

	CursorVersion string  `json:"cursor_version"`
	Dated         present `json:"timestamp,omitempty"` // by Copilot CLI and Gemini CLI

	toolCall
}

// present notes that a member is there, whatever its type.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

func readEvent(r io.Reader) (e event, err error) {
	if json.NewDecoder(io.LimitReader(textfile.NewReader(r), maxEvent)).Decode(&e) != nil || e.Name == "" {
		return e, refusal.Usage.New("standard input is not a hook's JSON of up to %d MiB, with a hook_event_name", maxEvent>>20).WithHint("`saipost hook --help` has an example.")
	}
	return e, nil
}

// reply is what a host takes from a hook.
type reply struct {
	Context  *addedContext `json:"hookSpecificOutput,omitempty"`
	Text     string        `json:"additionalContext,omitempty"` // where Copilot CLI looks
	Decision string        `json:"decision,omitempty"`
	Reason   string        `json:"reason,omitempty"`
}

type addedContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// carriesNotice reports whether a reply to the event reaches the agent.
func (e event) carriesNotice() bool {
	switch e.Name {
	case "SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "BeforeAgent", "AfterTool":
		return true
	case "Stop", "AfterAgent":
		return !e.Continuing // or two agents could keep each other from ever stopping
	}
	return false
}

// wakes reports whether a notice gives the agent a turn that it would not have had.
func (e event) wakes() bool { return e.Name == "Stop" || e.Name == "AfterAgent" }

// wrap refuses the end of a turn only for the hosts that have no other way to go on. Claude Code would show that as an error.
func (e event) wrap(notice string) reply {
	switch {
	case e.Name == "AfterAgent":
		return reply{Decision: "deny", Reason: notice}
	case e.Name == "Stop" && (e.CodexTurn != "" || e.fromCopilot()):
		return reply{Decision: "block", Reason: notice}
	case e.fromCopilot():
		return reply{Text: notice}
	}
	return reply{Context: &addedContext{e.Name, notice}}
}

// forgets reports whether the agent has lost what it was told, or is about to.
func (e event) forgets() bool {
	switch e.Name {
	case "SessionStart", "PreCompact", "PostCompact", "PreCompress":
		return !e.mayCompress()
	}
	return false
}

// mayCompress reports the event that Gemini CLI sends before every request to its model, whether it then compresses or not.
func (e event) mayCompress() bool { return e.Name == "PreCompress" && e.Trigger == "auto" }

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
