package main

import (
	"strings"
	"testing"
)

// briefing demands one that matches, and that has none of some words.
func (a agent) briefing(pattern string, without ...string) {
	a.t.Helper()
	text := a.must("^.*"+pattern+".*$", "brief")
	for _, words := range without {
		if strings.Contains(text, words) {
			a.t.Fatalf("the briefing has %q:\n%s", words, text)
		}
	}
}

func TestANewSeatIsBriefedAndCorrectsWhatIsWrong(t *testing.T) {
	const (
		wrong = "The deploy script retries uploads three times"
		right = "The deploy script gives up after one failed upload"
	)
	home := t.TempDir()
	run(t, home, "init", "alice", "bob", "new", "next")
	run(t, home, "seat", "add", "lead", "--role", "approver")
	run(t, home, "decision", "add", "--as", "lead", "--ratify", "Releases are cut on Tuesdays")
	run(t, home, "decision", "foreclose", "--as", "lead", "A second queue")
	alice, bob := seated(t, home, "alice"), seated(t, home, "bob")
	newcomer, next := seated(t, home, "new"), seated(t, home, "next")
	mail := alice.must(acceptedID, "send", "to", "bob", "text", wrong, "evidence", "attempts = 3")
	bob.must(wrong, "open", "id", mail)
	bob.must("^Recorded", "promote", "id", mail, "reason", "it explains the slow deploys")

	newcomer.briefing(`DECLARED: "Releases are cut on Tuesdays"\n# Ruled out\n[^\n]*"A second queue".*` + wrong)
	claim := newcomer.must(`(\w{12}) fact[^\n]*\n"`+wrong, "recall", "query", "How often is a failing upload retried when we deploy?")

	newcomer.must("", "check", "id", claim, "verdict", "dispute", "reason", "the loop was removed")
	alice.must(claim+" claim by alice is disputed by new.*Nothing came", "wait", "timeout_seconds", "=0")
	alice.must("^Nothing came", "wait", "timeout_seconds", "=0")
	next.briefing(`# Disputed\n` + claim + `[^\n]*DISPUTED by new`)

	newcomer.must("", "check", "id", claim, "verdict", "replace", "text", right, "evidence", "attempts = 1")
	next.briefing("PROPOSED in place of "+claim+`[^\n]*`+right, wrong)
	next.must(`# Disputed\n[^\n]*`+right+`"\n</DATA`, "brief", "query", "retries")

	replacement := alice.must(`# Waiting for you\n(\w{12}) claim by new awaits approval to replace `+claim, "brief")
	alice.must("", "check", "id", claim, "verdict", "replace", "by", replacement)
	next.briefing(right, wrong, claim, "PROPOSED", "Disputed")
	alice.briefing(right, wrong, "Waiting")
}
