// Package hook tells an agent's host that mail has come. Each notice is made
// from the inbox as it is now, so none is stale and none piles up.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/crash"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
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
	if err == nil && e.comesBeforeTool() {
		return h.guard(ctx, e, out)
	}
	if err != nil || e.Subagent != "" { // a notice there would never reach the main conversation
		return err
	}
	m := h.memoryOf(e.Session)
	switch {
	case e.Name == "SessionEnd":
		return cmp.Or(m.end(), h.endConversation(ctx, e))
	case e.mayCompress():
		m.watchTranscript(e.Transcript)
		return nil
	case !e.carriesNotice() && !e.forgets():
		return nil
	case e.Name == "SessionStart":
		h.beginConversation(e)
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

// counted is the most new messages that one notice looks at.
const counted = 500

// tell writes a notice if there is one, and only then moves the cursor.
func (h Hook) tell(ctx context.Context, told string, write func(notice string) error) (cursor string, err error) {
	notice, cursor, err := h.notice(ctx, told)
	if err == nil && notice != "" {
		err = write(notice)
	}
	if err != nil {
		return told, err
	}
	return cursor, nil
}

// notice describes the unread mail past a cursor, and returns the cursor that covers it. It is empty if nothing deserves one.
func (h Hook) notice(ctx context.Context, told string) (text, cursor string, err error) {
	var n sainote.Notice
	page, started := postoffice.Page{Cursor: told, More: true}, time.Now()
	for page.More && len(n.New) < counted && time.Since(started) < patience/2 {
		if page, err = h.Client.Scan(ctx, postoffice.Query{Cursor: page.Cursor, Limit: counted}); errors.Is(err, refusal.BadCursor) {
			page = postoffice.Page{More: true} // the office was restored
		} else if err != nil {
			return "", told, err
		}
		n.New = append(n.New, slices.DeleteFunc(page.Items, func(item postoffice.Item) bool { return item.Verdict == postoffice.Ignore })...)
	}
	if len(n.New) == 0 {
		return "", page.Cursor, nil
	}
	n.More = page.More
	if n.More { // one notice stands for the rest too
		if page, err = h.Client.Scan(ctx, postoffice.Query{Cursor: page.Cursor, Since: time.Now().AddDate(100, 0, 0)}); err != nil {
			return "", told, err
		}
	}
	status, err := h.Client.Status(ctx)
	if err != nil || len(status.Seats) != 1 {
		return "", told, err
	}
	settings, err := h.Client.Settings(ctx, h.Seat)
	n.Seat, n.Unread, n.Interests = settings.Seat, status.Seats[0].Unread, settings.Interests
	return n.Render(), page.Cursor, err
}
