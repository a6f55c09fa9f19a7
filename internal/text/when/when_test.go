package when

import (
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestSpan(t *testing.T) {
	for want, spellings := range map[time.Duration][]string{
		7 * Day:                {"7d", "7D", " 7 Days ", "1w", "168h"},
		36 * time.Hour:         {"36h", "36H", "1.5d", "1d12h", "1 day 12 hours", "36h0m0s"},
		250 * time.Millisecond: {"250ms", "0.25s"},
		99999 * Day:            {"99999d"},
		0:                      {"0", "0h"},
	} {
		for _, text := range spellings {
			got, err := Span(text)
			testrig.Must(t, err)
			testrig.Equal(t, text, got, want)
		}
	}
	for text, cause := range map[string]string{"": "not a span", "-1d": "not a span", "7": "lacks a unit", "1M": "months", "2y": "has a unit", "999999d": "longer"} {
		_, err := Span(text)
		testrig.Refused(t, err, refusal.BadTime)
		testrig.Equal(t, text+" names its cause", strings.Contains(err.Error(), cause), true)
	}
}

func TestTime(t *testing.T) {
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for want, spellings := range map[string][]string{
		"2026-03-01T00:00:00Z": {"2026-03-01", "2026-3-1", "2026/03/01", "20260301", "1 mar 2026", "March 1, 2026", "24h", "-1d", "1 day ago", "Yesterday", "Sun Mar  1 00:00:00 UTC 2026"},
		"2026-03-01T09:30:00Z": {"2026-03-01T09:30:00Z", "2026-03-01t09:30:00.25z", "2026-03-01 09:30", "2026-03-01 9:30:00 UTC", "2026-03-01T11:30:00+02:00", "2026-03-01 04:30:00 -0500", "20260301T093000Z"},
		"2026-03-02T00:00:00Z": {"now", "NOW"},
		"2026-03-03T00:00:00Z": {"+1d"},
	} {
		for _, text := range spellings {
			got, err := Time(text, now, Ago)
			testrig.Must(t, err)
			testrig.Equal(t, text, Stamp(got), want)
		}
	}
	for text, cause := range map[string]string{"03/01/2026": "either way", "1.3.26": "either way", "2026-02-30": "not a real", "2026-03-01 09:30 EST": "not a real", "soon": "not a span"} {
		_, err := Time(text, now, Ago)
		testrig.Refused(t, err, refusal.BadTime)
		testrig.Equal(t, text+" names its cause", strings.Contains(err.Error(), cause), true)
	}
}
