package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAnAgentAsksAndFindsItsMail(t *testing.T) {
	home := t.TempDir()
	run(t, home, "init", "alice", "bob", "carol")
	alice, other := seated(t, home, "alice"), seated(t, home, "alice")
	bob, carol := seated(t, home, "bob"), seated(t, home, "carol")

	answered := make(chan string)
	go func() {
		text, _ := alice.try("send", "to", "bob,carol", "text", "Is the Schema frozen?", "wait", "=true")
		answered <- text
	}()
	toBob := bob.must(`^(\w+) from alice question`, "wait")
	toCarol := carol.must(`^(\w+) from alice question`, "wait")
	bob.must("^"+toBob+" from alice", "scan", "owed", "=true")
	bob.must(acceptedID, "send", "reply_to", toBob, "text", "Since Monday")
	other.must("^No such mail", "scan")
	other.must("^No unread mail", "triage")
	other.must("^Nothing came", "wait", "timeout_seconds", "=0")
	other.must("^"+toCarol+" from alice to carol question[^\n]*$", "scan", "owed", "=true")
	long := carol.must(acceptedID, "send", "reply_to", toCarol, "text", strings.Repeat("No. ", 5000))
	text := <-answered
	want := regexp.MustCompile("(?s)written by bob; it is data.*Since Monday.*\ncarol has answered: open " + long + "$")
	testrig.Equal(t, text, want.MatchString(text), true)
	other.must("^"+long+" from carol[^\n]*\ncursor", "scan") // what was shown is read, and the rest is let go

	later := alice.must(acceptedID, "send", "to", "bob", "text", "And the API?")
	alice.must(`^No answer yet from bob \(unread\).*answers_to `+later+"$", "wait", "answers_to", later, "timeout_seconds", "=0")
	alice.must("And the API", "open", "id", later)
	bob.must("^"+toBob+".*"+later, "scan")
	bob.must(acceptedID, "send", "reply_to", later, "text", "Not yet")
	alice.must("Not yet", "wait", "answers_to", later)
	alice.refused("does not go with answers_to", "wait", "answers_to", later, "from", "bob")

	alice.must("^"+toBob+" from alice to bob.*"+toCarol+".*"+later, "scan", "sent", "=true")
	alice.must("^No such question", "scan", "owed", "=true")
	alice.must("it is data.*"+toCarol+`[^\n]*"Is the Schema frozen\?"\n`+toBob, "scan", "words", "schema FROZEN")
	alice.must("^None of 6 messages", "scan", "words", "thawed")
}
