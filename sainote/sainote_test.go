package sainote

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func TestHeaderLinesAreSAIMAILs(t *testing.T) {
	for _, c := range testrig.Lines[struct {
		Container, Note string
		WithTTL         bool `json:"with_ttl"`
	}](t, testrig.Vector(t, "postoffice/sainote.jsonl")) {
		parsed, err := envelope.Parse([]byte(c.Container))
		testrig.Must(t, err)
		got, _, _ := strings.Cut(Note(postoffice.Item{Header: parsed.Header()}, Options{WithTTL: c.WithTTL}), "\n\n")
		want, _, _ := strings.Cut(c.Note, "\n\n")
		testrig.Equal(t, "header", got, want)
	}
}

func TestProseGivesKindStateAndExpiry(t *testing.T) {
	for _, kind := range envelope.Kinds() {
		testrig.Equal(t, string(kind)+" has words", kindInWords[kind] != "", true)
	}
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	for want, item := range map[string]postoffice.Item{
		"It is unread. It expires at 2026-03-15T00:00:00Z, in 5d.":         {State: postoffice.Unread, ExpiresAt: day(15)},
		"It has been due since 2026-03-10T00:00:00Z":                       {State: postoffice.Read, OpenedAt: day(2), ExpiresAt: day(10)},
		"It expired unread at 2026-03-09T00:00:00Z":                        {State: postoffice.Expired, ExpiredAt: day(9)},
		"read it at 2026-03-02T00:00:00Z. It expired at 2026-03-09T00:00:": {State: postoffice.Expired, OpenedAt: day(2), ExpiredAt: day(9)},
	} {
		if note := Note(item, Options{Now: day(10)}); !strings.Contains(note, want) {
			t.Errorf("no %q in:\n%s", want, note)
		}
	}
}

func TestADigestStaysShortAndCountsEverything(t *testing.T) {
	var d Digest
	for i := range 1000 {
		header := envelope.Header{From: "a_b_c", To: "bob", Kind: envelope.Warning, Topic: fmt.Sprint("t", i%100)}
		d.Add(postoffice.Item{Header: header, State: []postoffice.State{postoffice.Unread, postoffice.Expired}[i%2]})
	}
	text := d.Render(Options{Markdown: true})
	for _, want := range []string{"Received: 1000. Unread: 500. Read: 0. Expired: 500, of which unread: 500.", "- `a_b_c -> bob`: 1000\n", "- and 80 more\n", "on `t99` (expired)", "- and 980 more\n"} {
		testrig.Equal(t, want, strings.Contains(text, want), true)
	}
	testrig.Equal(t, "short", strings.Count(text, "\n") < 4*listed, true)
}
