// Package hook tells an agent's host that mail has come. Each notice is made
// from the inbox as it is now, so none is stale and none piles up.
package hook

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/textfile"
	"github.com/saipost/saipost/postoffice/client"
)

const (
	// patience is the longest that a host waits for us.
	patience = 2 * time.Second
	// maxEvent has room for the tool results that an event carries.
	maxEvent = 64 << 20
)

// Hook is the hook of one seat.
type Hook struct {
	Client *client.Client
	Seat   string
}

// event is the part of a host's hook JSON that matters here.
type event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Continuing bool   `json:"stop_hook_active"`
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
	Decision string        `json:"decision,omitempty"`
	Reason   string        `json:"reason,omitempty"`
}

type addedContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// wrapping returns how an event carries a notice to the agent, or nil if it cannot.
func (e event) wrapping() func(notice string) reply {
	switch e.Name {
	case "SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "BeforeAgent", "AfterTool":
		return func(notice string) reply { return reply{Context: &addedContext{e.Name, notice}} }
	case "Stop", "AfterAgent":
		decision := map[string]string{"Stop": "block", "AfterAgent": "deny"}[e.Name]
		if !e.Continuing { // or two agents could keep each other from ever stopping
			return func(notice string) reply { return reply{Decision: decision, Reason: notice} }
		}
	}
	return nil
}

// forgets reports whether the agent has lost what it was told, or is about to.
func (e event) forgets() bool {
	return slices.Contains([]string{"SessionStart", "PreCompact", "PostCompact", "PreCompress"}, e.Name)
}

// Answer reads one event and writes at most one reply. It returns in time
// whatever is stuck, and the caller then ends the process.
func (h Hook) Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- h.answer(ctx, in, out) }()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return refusal.OfficeBusy.New("no event or no answer came in %v; the next hook will tell of any mail", patience)
	}
}

func (h Hook) answer(ctx context.Context, in io.Reader, out io.Writer) error {
	e, err := readEvent(in)
	if err != nil || e.Subagent != "" { // a notice there would never reach the main conversation
		return err
	}
	m, wrap := h.memoryOf(e.Session), e.wrapping()
	switch {
	case e.Name == "SessionEnd":
		return m.end()
	case wrap == nil && !e.forgets():
		return nil
	case e.Name == "SessionStart":
		defer m.prune()
	}
	return m.update(ctx, func(told string) (string, error) {
		if e.forgets() {
			told = ""
		}
		if wrap == nil {
			return told, nil
		}
		return h.tell(ctx, told, func(notice string) error { return json.NewEncoder(out).Encode(wrap(notice)) })
	})
}
