package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
)

// pausedRetry is how soon a seat that has had its wakes asks again, as the operator may raise the limit.
const pausedRetry = 15 * time.Second

// Wake is for a host that runs a hook in the background and wakes its idle agent when that
// ends. It waits for news, writes the notice and reports true; or false once the host is gone.
// Only Claude Code's terminal interface is known not to wait for it, so under any other host it returns at once.
func (h Hook) Wake(ctx context.Context, in io.Reader, out io.Writer) (woken bool, err error) {
	if !inClaudeTerminal() {
		return false, nil
	}
	host := os.Getppid()
	e, err := readEvent(in)
	if err != nil || e.Subagent != "" || !e.fromClaude() {
		return false, err
	}
	m := h.memoryOf(e.Session)
	release, claimed := m.claimWaiter()
	if !claimed {
		return false, nil
	}
	defer release()
	ctx, stop := context.WithTimeout(ctx, when.Day) // in case the host dies unseen
	defer stop()
	go func() {
		for os.Getppid() == host && m.hasWaiter() && pause(ctx, time.Second) {
			continue
		}
		stop()
	}()
	if e.Name == "SessionStart" {
		pause(ctx, patience) // mail that is there already is for the ordinary hook, which starts no turn
	}
	for ctx.Err() == nil {
		err := m.update(ctx, func(told string) (string, error) {
			return h.tell(ctx, e, told, true, func(notice string) error {
				_, err := fmt.Fprintln(out, notice)
				woken = err == nil
				return err
			})
		})
		if woken {
			return true, nil
		}
		if err == nil {
			_, err = h.Client.News(ctx, session.Named(e.Session), m.read(), -1)
		}
		if err != nil && ctx.Err() == nil && !refusal.From(err).Code.Temporary() {
			return false, err
		}
		if errors.Is(err, refusal.RateLimited) {
			pause(ctx, pausedRetry)
		}
		pause(ctx, time.Second) // lets a burst become one notice, and an office come back
	}
	return false, nil
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}
