// Package hook tells an agent's host that mail has come. Each notice is made
// from the inbox as it is now, so none is stale and none piles up.
package hook

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// patience is the longest that a host waits for us.
const patience = 2 * time.Second

// Hook is the hook of one seat.
type Hook struct {
	Client *client.Client
	Seat   string
}

// Answer reads one event and writes at most one reply. It returns in time
// whatever is stuck, and the caller then ends the process.
func (h Hook) Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- crash.Guard(func() error { return h.answer(ctx, in, out) }) }()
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
	m := h.memoryOf(e.Session)
	switch {
	case e.Name == "SessionEnd":
		return m.end()
	case e.mayCompress():
		m.watchTranscript(e.Transcript)
		return nil
	case !e.carriesNotice() && !e.forgets():
		return nil
	case e.Name == "SessionStart":
		defer m.prune()
	}
	return m.update(ctx, func(told string) (string, error) {
		if m.wasCompressed(e.Transcript) || e.forgets() {
			told = ""
		}
		if !e.carriesNotice() {
			return told, nil
		}
		return h.tell(ctx, told, func(notice string) error { return json.NewEncoder(out).Encode(e.wrap(notice)) })
	})
}
