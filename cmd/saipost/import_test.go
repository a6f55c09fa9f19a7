package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func vectorPath(name string) string { return testrig.Repository("../shared/vectors/magpie/" + name) }

func TestImportPrintsMagpiesSevenFields(t *testing.T) {
	oneAtATime(t)
	for _, c := range testrig.Lines[struct {
		ID, File, Key string
		Expected      map[string]json.RawMessage
	}](t, testrig.Vector(t, "magpie/cases.jsonl")) {
		out, err := command("nowhere", "import", "magpie", vectorPath(c.File), "--key", c.Key, "--dry-run", "--json").Output()
		testrig.Equal(t, c.ID+" succeeds", err == nil, string(c.Expected["verdict"]) == `"ACCEPT"`)
		got := testrig.Decode[map[string]json.RawMessage](t, out)
		for field, want := range c.Expected {
			testrig.Equal(t, c.ID+" "+field, string(got[field]), strings.ReplaceAll(string(want), " ", ""))
		}
	}
}

func TestImportedIDsWorkInTheirSpace(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init")
	for i, row := range testrig.Lines[struct {
		History, Key, Closure string
		Claim                 string `json:"claim_id"`
		Expected              map[string]struct {
			Standing json.RawMessage `json:"governed_standing"`
		}
	}](t, testrig.Vector(t, "magpie/standing.jsonl")) {
		space := fmt.Sprint("--space=row", i)
		args := []string{"import", "magpie", vectorPath(row.History), "--key", row.Key, space}
		if row.Closure != "" {
			args = append(args, "--closure", vectorPath(row.Closure))
		}
		run(t, home, args...)
		got := testrig.Decode[struct{ Standing json.RawMessage }](t, run(t, home, "ledger", "why", row.Claim, "--policy", "v4", space, "--json"))
		testrig.Equal(t, space, string(got.Standing), string(row.Expected["v4"].Standing))
		testrig.Equal(t, "marked", strings.Contains(string(run(t, home, "ledger", "show", row.Claim, space)), "[imported]"), true)
	}
	run(t, home, "check")
}
