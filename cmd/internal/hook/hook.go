// Package hook tells an agent's host that mail, a job or a matter has come. Each notice is made
// from the office as it is now, so none is stale and none piles up.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/saipost/saipost/cmd/internal/session"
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
		return h.tell(ctx, e, told, e.wakes(), func(notice string) error {
			return json.NewEncoder(out).Encode(e.wrap(notice))
		})
	})
}

// tell writes a notice if there is one, and only then moves the cursor. One that would give the agent a turn
// is counted as a wake. If the seat has had all of those, it is refused, and the news stays for a later hook.
func (h Hook) tell(
	ctx context.Context, e event, told string, wakes bool, write func(notice string) error,
) (string, error) {
	started, begins := time.Now(), e.Name == "SessionStart" && !wakes
	news, err := h.news(ctx, e, told)
	if err != nil {
		return told, err
	}
	if news.Empty() && !begins {
		return news.Cursor, nil
	}
	notice, err := h.notice(ctx, news)
	if err == nil && begins {
		notice.Briefing = h.briefCounts(ctx, started.Add(patience*3/4))
	}
	if err == nil && wakes {
		_, err = h.Client.SpendWake(ctx, news.Mail...)
	}
	if text := notice.Render(); err == nil && text != "" {
		err = write(text)
	}
	if err != nil {
		return told, err
	}
	return news.Cursor, nil
}

// news goes on past mail that the seat's rules ignore, for as long as a host can spare.
func (h Hook) news(ctx context.Context, e event, told string) (postoffice.News, error) {
	for started := time.Now(); ; {
		news, err := h.Client.News(ctx, session.Named(e.Session), told, 0)
		if err != nil || !news.Empty() || !news.MoreMail || time.Since(started) > patience/2 {
			return news, err
		}
		told = news.Cursor
	}
}

func (h Hook) notice(ctx context.Context, news postoffice.News) (sainote.Notice, error) {
	settings, err := h.Client.Settings(ctx, h.Seat)
	n := sainote.Notice{
		Seat: settings.Seat, Interests: settings.Interests,
		Unread: news.Unread, New: news.Mail, More: news.MoreMail, Jobs: news.Jobs, MoreJobs: news.MoreJobs,
		Matters: news.Matters,
	}
	return n, err
}
