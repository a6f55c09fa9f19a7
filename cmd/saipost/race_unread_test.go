//go:build unix

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

// tally is how many unread messages one way of asking gave a seat, at some moment of the call.
type tally struct {
	Way, Seat       string
	N, Call, Return int64
}

// unreadSpan bounds when a message arrived, and when it stopped being unread.
type unreadSpan struct {
	seat                                    string
	mayCome, hasCome, mayBeGone, mustBeGone int64
}

func unreadSpans(steps []step) map[string]*unreadSpan {
	spans, expired := map[string]*unreadSpan{}, map[string]bool{}
	for _, s := range steps {
		if s.Verb == arrives {
			spans[s.Saw] = &unreadSpan{s.Object, s.Call, s.Return, unanswered, unanswered}
		}
		expired[s.Object] = expired[s.Object] || s.Saw == string(postoffice.Expired)
	}
	for _, s := range steps {
		switch span := spans[s.Object]; {
		case span == nil:
		case s.Verb == isRead, s.Verb == isSwept && expired[s.Object]:
			span.mayBeGone, span.mustBeGone = min(span.mayBeGone, s.Call), min(span.mustBeGone, s.Return)
		case s.Saw != "" && s.Saw != string(postoffice.Unread):
			span.mustBeGone = min(span.mustBeGone, s.Return)
		}
	}
	return spans
}

// checkTallies holds every way of asking to the one history: it counts all that was unread
// throughout the call, and nothing that was so at no moment of it.
func checkTallies(t *testing.T, tallies []tally, spans map[string]*unreadSpan) {
	asked, exact := map[string]int{}, map[string]int{}
	for _, got := range tallies {
		var least, most int64
		for _, span := range spans {
			if span.seat == got.Seat && span.hasCome < got.Call && span.mayBeGone > got.Return {
				least++
			}
			if span.seat == got.Seat && span.mayCome <= got.Return && span.mustBeGone >= got.Call {
				most++
			}
		}
		if got.N < least || got.N > most {
			t.Errorf("the history allows %d to %d unread, not %+v", least, most, got)
		}
		asked[got.Way]++
		if least == most {
			exact[got.Way]++
		}
	}
	t.Logf("unread counts in the race: %v; the history allowed only one answer to %v", asked, exact)
}

var mailCounts = regexp.MustCompile(`\w+ has \d+ unread.*`)

// firstNotice is what a new conversation is told of its mail, and not of its briefing.
// It is empty without mail, and if the hook gave up.
func firstNotice(t *testing.T, home, seat string) string {
	cmd := command(home, "hook", "--as", seat)
	cmd.Stdin = strings.NewReader(`{"hook_event_name":"SessionStart","session_id":"1"}`)
	return mailCounts.FindString(hookOutput(t, cmd))
}

// askHooks runs each seat's hook in turn. On a busy machine all the hooks of a short race may give up.
func askHooks(t *testing.T, home string, over <-chan struct{}) (tallies []tally) {
	for n := uint64(0); !isOver(over, 100*time.Millisecond); n++ {
		seat, call := racingSeat(n), tick()
		notice := firstNotice(t, home, seat)
		if notice == "" {
			continue
		}
		var unread, fresh int64
		_, said, _ := strings.Cut(notice, seat+" has ")
		if _, err := fmt.Sscanf(said, "%d unread, %d new", &unread, &fresh); err != nil {
			t.Errorf("%v in %s", err, notice)
		}
		tallies = append(tallies, tally{"hook's unread", seat, unread, call, tick()}, tally{"hook's new", seat, fresh, call, tick()})
	}
	if len(tallies) == 0 && testrig.Long() {
		t.Error("no hook ever gave a notice")
	}
	return tallies
}
