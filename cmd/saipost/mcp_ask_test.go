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
	alice.must("^"+long+" from carol[^\n]*\ncursor", "scan") // what was shown is read, and the rest is kept
	other.must("^No such mail", "scan")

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

func TestALateAnswerIsOnlyForTheConversationThatAsked(t *testing.T) {
	eachWayToShareASeat(t, func(s sharedSeat) {
		asker, other := seated(s.t, s.home, "lead"), seated(s.t, s.home, "lead")
		askInVain := func(a agent, text string) string {
			id := a.must(`answers_to (\w+)$`, "send", "to", "worker", "text", text, "wait", "=true", "timeout_seconds", "=1")
			s.answer()
			return id
		}
		mine, theirs := askInVain(asker, "mine"), askInVain(other, "theirs")
		onlyAnswerTo := func(id string) string { return `^(\w+) from worker re ` + id[:8] + "[^\n]*\ncursor" }
		answer := asker.must(onlyAnswerTo(mine), "scan")
		other.must("leave it unread unless this one did: "+answer, "scan", "thread", mine)
		other.must("leave it unread unless this one did: "+answer, "scan", "words", "mine")
		asker.must(onlyAnswerTo(mine), "wait")
		other.must(onlyAnswerTo(theirs), "wait")
		other.must("theirs", "wait", "answers_to", theirs)
		other.must("^No such mail", "scan")
		other.must("^No unread mail", "triage")
		other.must("^Nothing came", "wait", "timeout_seconds", "=0")
		asker.must(answer, "triage")
		_, found := s.next()
		testrig.Equal(s.t, "open --next is given it", found, false)

		other.must("mine", "open", "id", answer)
		asker.must("mine", "wait", "answers_to", mine)

		left := askInVain(asker, "left behind")
		other.must("^No such mail", "scan")
		testrig.Must(s.t, asker.Close())
		other.must(onlyAnswerTo(left), "wait")
	})
}
