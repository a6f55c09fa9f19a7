package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

// inProject seats agents whose working folder is a new project.
func inProject(t *testing.T) (home, folder string, alice, bob agent) {
	home, folder = t.TempDir(), t.TempDir()
	run(t, home, "init", "alice", "bob", "carol")
	seat := func(name string) agent {
		server := command(home, "mcp", "--as", name)
		server.Dir = folder
		return connectTo(t, server)
	}
	return home, folder, seat("alice"), seat("bob")
}

// pages follows a tool's offsets to the end, and returns every result.
func (a agent) pages(tool string, pairs ...string) (all []string) {
	a.t.Helper()
	onward := regexp.MustCompile(`repeat the call with offset (\d+)`)
	for next := []string{"", "0"}; next != nil; next = onward.FindStringSubmatch(all[len(all)-1]) {
		all = append(all, a.must(".*", tool, append(pairs, "offset", next[1])...))
	}
	return all
}

func TestACheckConfirmsOnlyWhatWasReadAndADisputeNeverSupports(t *testing.T) {
	home, _, alice, bob := inProject(t)
	carol := seated(t, home, "carol")
	mail := alice.must(acceptedID, "send", "to", "bob", "text", "It fails", "evidence", strings.Repeat("FAIL ", 8000))
	bob.must("It fails", "open", "id", mail)
	claim := bob.must(`^Recorded the fact (\w+)`, "promote", "id", mail, "reason", "worth keeping")
	confirm := []string{"id", claim, "verdict", "confirms"}

	carol.refused("verdict is missing.*confirm, dispute", "check", "id", claim, "reason", "WRONG, does not reproduce")
	carol.refused("not a verdict", "check", "id", claim, "verdict", "unsure")
	carol.refused("needs a reason", "check", "id", claim, "verdict", "disputes")
	carol.refused(`NOT_OPENED.*ledger tool, id \w{12}`, "check", confirm...)
	evidence := carol.must(`evidence (\w+) supports`, "ledger", "id", claim, "links", "true")
	carol.must("FAIL", "ledger", "id", evidence)
	carol.must("FAIL", "ledger", "id", evidence, "offset", "32000")
	carol.refused("NOT_OPENED", "check", confirm...)
	carol.must("Conjectured", "ledger", "id", claim)

	carol.pages("ledger", "id", evidence)
	carol.must("^In effect.*CONFIRMED", "check", confirm...)
	carol.must("\n[^\n]*is Supported", "ledger", "id", claim)

	dispute := []string{"id", claim, "verdict", "disputes", "reason", "WRONG, does not reproduce"}
	words := carol.must(`^In effect.*DISPUTED.*evidence (\w+) contradicts`, "check", dispute...)
	carol.must("already", "check", dispute...)
	carol.must("Conjectured.*contradicts it", "ledger", "id", claim)
	bob.must("carol disputes.*does not reproduce", "ledger", "id", words)
	bob.refused("is no evidence that supports", "check", "id", words, "verdict", "confirms")

	decided := alice.must(`decision (\w+)`, "decide", "text", "Retry twice", "evidence", "2 of 2 retries pass")
	bob.refused("NOT_OPENED", "decide", "action", "verify", "id", decided)
	bob.must("2 of 2", "ledger", "id", bob.must(`evidence (\w+) supports`, "ledger", "id", decided))
	bob.must("CHECKED", "decide", "action", "verify", "id", decided)
}

func TestAPathMeansItsFile(t *testing.T) {
	home, folder, alice, bob := inProject(t)
	testrig.Write(t, filepath.Join(folder, "test.log"), []byte("FAIL TestRetry\n"))
	mail := alice.must(acceptedID+`.*content of "test.log"`, "send", "to", "bob", "text", "It fails", "evidence", "test.log")
	bob.must("FAIL TestRetry", "open", "id", mail, "evidence", "1")
	for _, tool := range []string{"remember", "decide"} {
		id := alice.must(`([0-9a-f]{12}).*content of`, tool, "text", "It fails", "evidence", "test.log")
		bob.must("FAIL TestRetry", "ledger", "id", bob.must(`evidence (\w+) supports`, "ledger", "id", id))
		alice.refused("path of a file", tool, "text", "test.log")
	}
	alice.refused("path of a file", "doc_write", "name", "a.md", "base", "0", "op", "full", "content", "test.log")

	key, err := os.ReadFile(filepath.Join(home, "keys", "alice.json"))
	testrig.Must(t, err)
	testrig.Write(t, filepath.Join(folder, "copy.txt"), key)
	alice.refused("credential", "send", "to", "bob", "text", "It fails", "evidence", "copy.txt")
}

func TestMailIsReadOnceAllOfItFittedThroughTheHost(t *testing.T) {
	home, _, alice, elsewhere := inProject(t)
	codex := func() agent { return connectAs(t, "codex-mcp-client", command(home, "mcp", "--as", "bob")) }
	bob := codex()
	elsewhere.must("xxx", "open", "id", alice.must(acceptedID, "send", "to", "bob", "text", strings.Repeat("x", 15_000)))
	bob.must("^No such mail", "scan")

	payload := strings.Repeat("\"\n", 9000)
	id := alice.must(acceptedID, "send", "to", "bob", "text", payload)
	bob.must("stays unread until its last page", "open", "id", id)
	bob.must("stays unread, as you have not read it from offset", "open", "id", id, "offset", "17000")
	bob.must("^"+id, "scan")
	for _, page := range bob.pages("open", "id", id) {
		escaped, _ := json.Marshal(page)
		testrig.Equal(t, "under the strictest host's limit", len(escaped) < 10_000, true)
	}
	bob.must("^No such mail", "scan")

	id = alice.must(acceptedID, "send", "to", "bob", "text", strings.Repeat("x", 9000))
	next := bob.must(`with offset (\d+)`, "open", "id", id)
	codex().must("xxx", "open", "id", id, "offset", next)
	bob.must("^No such mail", "scan")
}

func TestRecallGoesOnToItsLastHit(t *testing.T) {
	home, _, alice, _ := inProject(t)
	mustStart(t, home)
	const memories = 25
	for i := range memories {
		alice.must("", "remember", "text", fmt.Sprintf("pelican number%d. %s", i, strings.Repeat("and so on ", 60)))
	}
	for _, query := range []string{"pelican", ""} {
		all := strings.Join(alice.pages("recall", "query", query, "limit", "100"), "")
		for i := range memories {
			testrig.Equal(t, fmt.Sprintf("hits of %d for %q", i, query), strings.Count(all, fmt.Sprintf("number%d.", i)), 1)
		}
	}
	cut := func(args ...string) bool {
		return strings.Contains(string(run(t, home, append([]string{"recall", "pelican"}, args...)...)), "There is more")
	}
	testrig.Equal(t, "cut at 24", cut("--limit", "24"), true)
	testrig.Equal(t, "cut at 25", cut("--limit", "25"), false)
	testrig.Equal(t, "cut on the last page", cut("--offset", "20"), false)
}

func TestNoArgumentIsPassedOver(t *testing.T) {
	_, _, alice, bob := inProject(t)
	mail := alice.must(acceptedID+".*carol", "send", "to", `["bob", "carol"]`, "text", "hello")
	alice.refused("EMPTY_INPUT.*Give the message", "send", "to", "bob", "text", " \n")
	alice.refused("EVIDENCE_REQUIRED.*Give its evidence", "send", "to", "bob", "text", "It fails", "claim_kind", "fact")
	bob.must("^"+mail, "scan", "from", `["alice"]`)
	bob.refused("topic takes one value", "scan", "topic", "general,ci")
	bob.refused("from does not go with thread", "scan", "thread", mail, "from", "carol")
	bob.refused("evidence does not go with skip", "open", "id", mail, "skip", "yes", "evidence", "1")

	decided := alice.must(`decision (\w+)`, "decide", "text", "Use a queue", "alternatives", `["cron, hourly", "a loop"]`)
	bob.must(`dropped \["cron, hourly" "a loop"\]`, "recall", "id", decided)
	bob.refused("id needs an action", "decide", "id", decided, "text", "This is wrong")
	bob.refused("use the action contradict", "decide", "action", "dispute", "id", decided, "evidence", "It timed out")
	bob.refused("by does not go with add", "decide", "text", "Use a loop", "by", decided)
	bob.refused("query does not go with id", "recall", "id", decided, "query", "loop")

	memory := alice.must(`^(\w+)`, "remember", "text", "The queue stalls")
	bob.refused("evidence does not go with attest", "remember", "action", "attest", "ids", memory, "evidence", "It stalled")
	bob.refused("version does not go with add", "remember", "text", "It runs", "version", "2")
	bob.refused("a revision is of one document", "doc", "revision", "2")
	bob.refused("changes no text", "doc_write", "name", "a.md", "base", "1", "op", "drop", "marker", "## Build")
}
