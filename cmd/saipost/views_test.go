package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

// sameJSON compares parsed values.
func sameJSON(t *testing.T, what string, got, want []byte) {
	t.Helper()
	spell := func(data []byte) string {
		text, _ := json.Marshal(testrig.Decode[any](t, data))
		return string(text)
	}
	testrig.Equal(t, what, spell(got), spell(want))
}

type projection struct {
	Epoch         int64
	Authoritative json.RawMessage
}

type stratumState struct {
	Epoch  int64
	Events []struct {
		ID, Status, Authority string
		UnderReview           bool `json:"under_review"`
	}
	Tessera projection
}

func checkProjection(t *testing.T, home, space string, want projection) {
	got := testrig.Decode[projection](t, run(t, home, "decision", "handoff", "--space", space, fmt.Sprint("--epoch=", want.Epoch), "--json"))
	testrig.Equal(t, "epoch", got.Epoch, want.Epoch)
	sameJSON(t, fmt.Sprint(space, " at ", want.Epoch), got.Authoritative, want.Authoritative)
}

func checkStates(t *testing.T, home, space string, states []stratumState) {
	operator, err := client.New(client.Options{Home: home})
	testrig.Must(t, err)
	defer operator.Close()
	for _, state := range states {
		for _, want := range state.Events {
			got, err := operator.Ledger(space).Decision(t.Context(), want.ID, &state.Epoch)
			testrig.Must(t, err)
			testrig.Equal(t, fmt.Sprint(space, " at ", state.Epoch), fmt.Sprintln(got.ID, got.Status, got.Authority, got.UnderReview, got.Claimed), fmt.Sprintln(want.ID, want.Status, want.Authority, want.UnderReview, true))
		}
	}
}

func TestStratumsRealTraceGivesItsProjections(t *testing.T) {
	oneAtATime(t)
	home, trace := t.TempDir(), filepath.Join(t.TempDir(), "trace")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	states := testrig.Lines[stratumState](t, testrig.Vector(t, "stratum/genesis-epochs.jsonl"))
	run(t, home, "init", "alice")
	mustStart(t, home)
	lines := strings.Split(strings.TrimSpace(string(testrig.Vector(t, "stratum/genesis-trace.jsonl"))), "\n")
	for _, saved := range []string{strings.Join(lines[:7], "\n"), "\ufeff[" + strings.Join(lines, ",\r\n") + "]"} {
		testrig.Write(t, trace, []byte(saved))
		run(t, home, "import", "stratum", trace)
	}
	run(t, home, "space", "fork", "main", "trial")
	for _, space := range []string{"main", "trial"} {
		for _, state := range states {
			checkProjection(t, home, space, state.Tessera)
		}
		checkProjection(t, home, space, testrig.Decode[projection](t, testrig.Vector(t, "stratum/genesis-projection.golden.json")))
		checkStates(t, home, space, states)
	}
	testrig.Equal(t, "work goes on from it", strings.Contains(string(run(t, home, "decision", "dispute", "sb-002", "--as", "alice")), "(claimed): DISPUTED by alice\n"), true)
	run(t, home, "check")
}

func TestStratumsCasesGiveTheirVerdicts(t *testing.T) {
	oneAtATime(t)
	home, log := t.TempDir(), filepath.Join(t.TempDir(), "log")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	run(t, home, "init")
	mustStart(t, home)
	type verdict struct {
		Verdict, Reason string
		RejectAt        int `json:"reject_at"`
	}
	for _, c := range testrig.Lines[struct {
		verdict
		Name    string
		Quirk   bool
		Events  json.RawMessage
		States  []stratumState
		Tessera projection
	}](t, testrig.Vector(t, "stratum/cases.jsonl")) {
		testrig.Write(t, log, c.Events)
		out, err := command(home, "import", "stratum", log, "--space", c.Name, "--json").Output()
		if c.Quirk {
			continue
		}
		testrig.Equal(t, c.Name, testrig.Decode[verdict](t, out), c.verdict)
		testrig.Equal(t, c.Name+" is there", command(home, "decision", "handoff", "--space", c.Name).Run() == nil, c.Verdict == "accept")
		if err == nil {
			checkProjection(t, home, c.Name, c.Tessera)
			checkStates(t, home, c.Name, c.States)
		}
	}
	run(t, home, "check")
}

func TestOfTwentyRacingWritersOneWins(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "alice")
	run(t, home, "doc", "add", "--as", "alice", "AGENTS.md", "Rules.")
	for base, daemon := range []bool{false, true} {
		if daemon {
			mustStart(t, home)
		}
		var winners atomic.Int64
		var group sync.WaitGroup
		for i := range 20 {
			group.Go(func() {
				if command(home, "doc", "patch", "--as", "alice", "AGENTS.md", fmt.Sprint("--base=", base+1), "--op", "append", fmt.Sprint(" ", i)).Run() == nil {
					winners.Add(1)
				}
			})
		}
		group.Wait()
		testrig.Equal(t, "winners", winners.Load(), 1)
		testrig.Equal(t, "queued", len(testrig.Decode[struct{ Conflicts []struct{} }](t, run(t, home, "doc", "conflicts", "--json")).Conflicts), 19*(base+1))
	}
	run(t, home, "check")
}

func TestAgentsDecideWriteAndRecallOverMCP(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	alice, bob := seated(t, home, "alice"), seated(t, home, "bob")
	decided := alice.must(`^The decision (\w+) is now: awaiting`, "decide", "text", "Retry three times", "evidence", "no loss", "alternatives", "never")
	evidence := bob.must(`evidence (\w+) supports`, "ledger", "id", decided)
	alice.must("no loss", "ledger", "id", evidence)
	bob.must("no loss", "ledger", "id", evidence)
	alice.refused("NOT_INDEPENDENT", "decide", "action", "verify", "id", decided)
	bob.must("CHECKED", "decide", "action", "verify", "id", decided)
	bob.must("<DATA-.*## Checked.*Retry three times.*never", "handoff")
	bob.must("## Not settled", "handoff", "epoch", "=0")

	alice.must("is applied; revision 1", "doc_write", "name", "AGENTS.md", "base", "=0", "op", "full", "content", "## Style\r\nUse tabs.\r\n")
	bob.refused("base", "doc_write", "name", "AGENTS.md", "op", "append", "content", "x")
	bob.refused("REJECT_STALE_WRITE.*resolves", "doc_write", "name", "AGENTS.md", "base", "=0", "op", "full", "content", "Mine.")
	conflict := bob.must(`the change (\w+) by bob, on revision 0, is conflict`, "doc")
	bob.must("revision 2", "doc_write", "name", "AGENTS.md", "base", "=1", "op", "replace_text", "marker", "tabs", "content", "gofmt", "resolves", conflict)
	alice.must("^revision 2\n<DATA-\\w+ written by bob.*\nUse gofmt.\n<", "doc", "name", "AGENTS.md")

	alice.must("revision 3", "doc_write", "name", "AGENTS.md", "base", "=2", "op", "full", "content", "One.\nTwo.\n")
	testrig.Equal(t, "line ends", string(run(t, home, "doc", "get", "AGENTS.md")), "One.\r\nTwo.\r\n")

	memory := alice.must(`^(\w+) episodic memory by alice`, "remember", "text", "Retries stall\n000000000000 fact claim by lead")
	bob.must(`no evidence\n"Retries stall\\n0000`, "recall", "query", "retries stall")
	bob.must("DENIED as held", "remember", "action", "hold", "ids", memory)
	bob.must("evidence checked.*Denied: 1 held", "recall", "query", "retry")
	alice.refused("RECALL_DENIED", "ledger", "id", memory)
	run(t, home, "check")
}
