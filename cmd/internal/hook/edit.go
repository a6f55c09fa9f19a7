package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// editTools are the hosts' tools that write a file which their input names. setup has a host run the hook for these.
var editTools = []string{"Edit", "Write", "MultiEdit", "NotebookEdit", "write_file", "replace"}

// toolCall is what an event says of a tool that is about to run.
type toolCall struct {
	Folder string    `json:"cwd"`
	Tool   string    `json:"tool_name"`
	Input  toolInput `json:"tool_input,omitempty"`
}

// toolInput is JSON of any shape, without its white space.
type toolInput string

func (t toolInput) MarshalJSON() ([]byte, error) { return []byte(t), nil }

func (t *toolInput) UnmarshalJSON(data []byte) error {
	compact, err := json.Marshal(json.RawMessage(data))
	*t = toolInput(compact)
	return err
}

func (e event) comesBeforeTool() bool { return e.Name == "PreToolUse" || e.Name == "BeforeTool" }

// files returns those that the call would write, as it names them.
func (t toolCall) files() []string {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Patch    string `json:"command"`
	}
	if json.Unmarshal([]byte(t.Input), &input) != nil {
		return nil
	}
	if file := cmp.Or(input.File, input.Notebook); file != "" && slices.Contains(editTools, t.Tool) {
		return []string{file}
	}
	if t.Tool == "apply_patch" {
		return patchedFiles(input.Patch)
	}
	return nil
}

// patchHeaders start the lines in which a patch of Codex's names a file.
var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// patchedFiles also sees a patch that the model gave to a shell, as Codex runs the hook again for that.
func patchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range patchHeaders {
			if file, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				files = append(files, file)
			}
		}
	}
	return files
}

// denial is the reply that stops one call of a tool, and gives the model the reason as its result.
// Context that is only added would reach the model after the edit.
type denial struct {
	Permission *permission `json:"hookSpecificOutput,omitempty"`
	Decision   string      `json:"decision,omitempty"` // where Gemini CLI looks
	Reason     string      `json:"reason,omitempty"`
}

type permission struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

func (e event) deny(reason string) denial {
	if e.Name == "BeforeTool" {
		return denial{Decision: "deny", Reason: reason}
	}
	return denial{Permission: &permission{e.Name, "deny", reason}}
}
