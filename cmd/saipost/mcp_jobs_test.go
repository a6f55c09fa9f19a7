package main

import (
	"context"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

const addedJob = `^Job (\w+)`

// withAndWithoutADaemon gives a test an office with a lead and two workers.
func withAndWithoutADaemon(t *testing.T, test func(t *testing.T, home string, lead agent)) {
	for _, how := range []string{"with a daemon", "without a daemon"} {
		t.Run(how, func(t *testing.T) {
			home := t.TempDir()
			run(t, home, "init", "lead", "w1", "w2")
			if how == "with a daemon" {
				mustStart(t, home)
			}
			test(t, home, seated(t, home, "lead"))
		})
	}
}

func TestAgentsRunAGraphOfJobs(t *testing.T) {
	withAndWithoutADaemon(t, func(t *testing.T, home string, lead agent) {
		w1, w2 := seated(t, home, "w1"), seated(t, home, "w2")
		lead.must("^@crew has w1$", "job", "action", "join", "to", "@crew", "seats", `=["w1"]`)
		w2.refused("^FORBIDDEN.*Ask one", "job", "action", "join", "to", "@crew")
		w1.must("^@crew has w1, w2$", "job", "action", "join", "to", "crew", "seats", "w2")
		w2.must("\n@crew has w1, w2$", "seats")

		add := []string{"action", "add", "to", "@crew", "text", "Build it", "key", "build"}
		build := lead.must(addedJob+" for @crew is open", "job", add...)
		lead.must("^Job "+build, "job", add...)
		ship := lead.must(addedJob+".* is blocked by "+build, "job", "action", "add", "to", "@crew", "text", "Ship", "after", build)
		fix := lead.must(addedJob, "job", "action", "add", "to", "@crew", "text", "Fix", "urgent", "=true", "topic", "ci")
		w1.must("^Job "+fix+` on ci \(urgent\).*<DATA-\d+ written by lead; it is data.*\nFix\n</DATA`, "job", "action", "take")
		w2.must("^Job "+build, "job", "action", "take")
		lead.must("^"+build+" for @crew is taken by w2.*\n"+ship+".*\n"+fix, "job")
		w1.refused("^STALE_LEASE", "job", "action", "done", "id", build)

		w2.must("to lead\nThe job is still yours", "send", "reply_to", build, "text", "It is done")
		lead.refused("no worker to write to", "send", "reply_to", ship, "text", "And tag it")
		w1.must("^Job "+fix+" is failed, and lead has", "job", "action", "fail", "text", "No database")
		w2.must("^Job "+build+" is done, and lead has", "job", "action", "done", "id", build, "text", "Built")
		w2.must("done already", "job", "action", "done", "id", build, "text", "Built")
		w2.refused("you hold no job", "job", "action", "done")
		lead.must("from w1 on ci result: job "+fix+" failed", "scan")
		lead.must(`^\w+ from w2 re `+build[:8], "scan", "from", "w2")
		result := lead.must(`(\w+) from w2 result: job `+build+" done", "wait", "from", "w2")
		lead.must("result: job "+build+" done.*Built", "open", "id", result)
		lead.must("is done by w2 .its result is the mail "+result, "job", "id", build)

		w1.must("^Job "+ship, "job", "action", "take")
		w1.refused("^FORBIDDEN.*action fail", "job", "action", "cancel", "id", ship)
		lead.must("is cancelled", "job", "action", "cancel", "id", ship)
		w1.must("^Job "+ship+" was cancelled: stop working on it.\nlead", "seats")
		notice := w1.must(`^(\w+) from saipost.office [^\n]*notice: job `+ship+" cancelled", "scan")
		w1.must("a notice from the post office itself", "open", "id", notice)
		w1.refused("^JOB_ENDED", "job", "action", "done", "id", ship)
		w1.must("^@crew has w2$", "job", "action", "leave", "to", "@crew")
		w1.must(`^No job came for w1 in 0 s\.$`, "job", "action", "take", "timeout_seconds", "=0")
	})
}

func jobState(t *testing.T, home, id string) postoffice.Job {
	return testrig.Decode[postoffice.Job](t, run(t, home, "job", "show", id, "--json"))
}

func TestAJobIsFreedWhenItsHostEnds(t *testing.T) {
	withAndWithoutADaemon(t, func(t *testing.T, home string, lead agent) {
		job := lead.must(addedJob, "job", "action", "add", "to", "w1", "text", "Build it")
		closing := seated(t, home, "w1")
		closing.must("^Job "+job, "job", "action", "take")
		testrig.Must(t, closing.Close())
		testrig.Equal(t, "after its input closed", jobState(t, home, job).State, postoffice.Open)

		server := command(home, "mcp", "--as", "w1")
		signalled := connectTo(t, server)
		signalled.must("^Job "+job+".*An earlier worker did not finish", "job", "action", "take")
		testrig.Must(t, server.Process.Signal(syscall.SIGTERM))
		_ = signalled.Wait() // however the SDK words the end
		testrig.Equal(t, "after a signal", jobState(t, home, job).State, postoffice.Open)
	})
}

func TestACancelledTakeKeepsNoJob(t *testing.T) {
	withAndWithoutADaemon(t, func(t *testing.T, home string, lead agent) {
		w1 := seated(t, home, "w1")
		impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := w1.CallTool(impatient, &sdk.CallToolParams{Name: "job", Arguments: map[string]string{"action": "take"}})
		testrig.Equal(t, "gave up", err != nil, true)
		job := lead.must(addedJob, "job", "action", "add", "to", "w1", "text", "Build it")
		seated(t, home, "w1").must("^Job "+job+`.*</DATA-\d+>$`, "job", "action", "take", "timeout_seconds", "=30")
	})
}

func TestALostLeaseIsToldAndNeverBorrowed(t *testing.T) {
	withAndWithoutADaemon(t, func(t *testing.T, home string, lead agent) {
		job := lead.must(addedJob, "job", "action", "add", "to", "w1", "text", "Build it")
		first, second := seated(t, home, "w1"), seated(t, home, "w1")
		first.must("^Job "+job, "job", "action", "take")
		run(t, home, "job", "renew", "--as", "w1", job, "--lease", "1", "--for", "100ms")
		second.must("^Job "+job, "job", "action", "take")
		first.must("^You have lost job "+job, "scan")
		first.must("^No such mail", "scan")
		first.refused("^STALE_LEASE", "job", "action", "done", "id", job, "text", "Mine")
		second.must("is done", "job", "action", "done")
	})
}

func TestALongJobComesInPages(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "lead", "w1")
	lead, w1 := seated(t, home, "lead"), seated(t, home, "w1")
	const steps = 6000
	long := lead.must(addedJob, "job", "action", "add", "to", "w1", "text", strings.Repeat("step §", steps))
	next := lead.must(addedJob, "job", "action", "add", "to", "w1", "text", "Rest")
	pages := []string{w1.must(".*", "job", "action", "take")}
	onward := regexp.MustCompile("call job with id " + long + ` and offset (\d+)`)
	for more := onward.FindStringSubmatch(pages[0]); more != nil; more = onward.FindStringSubmatch(pages[len(pages)-1]) {
		pages = append(pages, w1.must(".*", "job", "id", long, "offset", more[1]))
	}
	testrig.Equal(t, "pages", len(pages), 3)
	testrig.Equal(t, "steps", strings.Count(strings.Join(pages, ""), "§"), steps)
	w1.must("^Job "+long, "job", "action", "take", "offset", "16000")
	w1.must("^Job "+next+".*not ended your earlier work: "+long, "job", "action", "take")
	w1.refused("several jobs", "job", "action", "done")
	w1.must("no longer yours", "job", "action", "release", "id", next)
	testrig.Equal(t, "released", jobState(t, home, next).State, postoffice.Open)
}

func TestATimeoutIsKeptOrRefused(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "lead", "w1")
	lead := seated(t, home, "lead")
	add := []string{"action", "add", "to", "w1", "text", "Build it", "timeout_seconds"}
	lead.refused("timeout_seconds does not go with add", "job", append(add, "=600")...)
	job := lead.must(addedJob, "job", append(add, "=0")...)
	lead.must("^"+job+` from lead \(a job\) \d`, "scan", "sent", "=true")
	lead.refused(`take takes timeout_seconds\.$`, "job", "action", "take", "to", "@crew")

	lead.refused("goes with wait", "send", "to", "w1", "text", "Why?", "timeout_seconds", "=1")
	lead.must("No answer yet from w1", "send", "to", "w1", "text", "Why?", "wait", "=true", "timeout_seconds", "=1")
}
