package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/ledger"
)

// correcting is an office in which alice writes, bob corrects, and lead and chief approve.
type correcting struct {
	t                       *testing.T
	home                    string
	alice, bob, lead, chief agent
}

func newCorrecting(t *testing.T) correcting {
	home := t.TempDir()
	run(t, home, "init", "alice", "bob")
	run(t, home, "seat", "add", "lead", "--role", "approver")
	run(t, home, "seat", "add", "chief", "--role", "approver")
	return correcting{t, home, seated(t, home, "alice"), seated(t, home, "bob"), seated(t, home, "lead"), seated(t, home, "chief")}
}

// enter has alice write an item of a sort, and returns its id.
func (c correcting) enter(sort, text string) string {
	switch sort {
	case "claim":
		mail := c.alice.must(acceptedID, "send", "to", "alice", "text", text, "evidence", "seen: "+text)
		c.alice.must(".", "open", "id", mail)
		return c.alice.must(`the fact (\w+)`, "promote", "id", mail, "reason", "worth keeping")
	case "memory":
		return c.alice.must(`^(\w+)`, "remember", "text", text)
	case "foreclosure":
		return c.alice.must(`foreclosure (\w+)`, "decide", "action", "foreclose", "text", text)
	}
	return c.alice.must(`decision (\w+)`, "decide", "text", text)
}

// twice makes a call and repeats it, which must answer alike and add nothing.
func (c correcting) twice(a agent, pattern string, pairs ...string) string {
	c.t.Helper()
	size := func() int {
		return len(testrig.Decode[ledger.Listing[ledger.Item]](c.t, run(c.t, c.home, "ledger", "log", "--limit", "1000", "--json")).Items)
	}
	found := a.must(pattern, "check", pairs...)
	before := size()
	testrig.Equal(c.t, "the repeat's answer", a.must(pattern, "check", pairs...), found)
	testrig.Equal(c.t, "entries after a repeat", size(), before)
	return found
}

func TestEverySortOfItemIsCorrectedInTheSameWay(t *testing.T) {
	t.Parallel()
	c := newCorrecting(t)
	for _, sort := range []string{"claim", "decision", "foreclosure", "memory"} {
		old := c.enter(sort, "zebra"+sort+" lives on port 80")
		if sort == "claim" {
			c.bob.must("seen", "ledger", "id", c.bob.must(`evidence (\w+) supports`, "ledger", "id", old))
		}
		c.twice(c.bob, "^In effect: the "+sort+" "+old+" is CONFIRMED", "id", old, "verdict", "confirm")
		c.twice(c.bob, "^In effect: .* is DISPUTED", "id", old, "verdict", "dispute", "reason", "it moved")
		c.alice.must(`DISPUTED by bob.*CONTRADICTED by \w{12}`, "recall", "id", old)
		c.twice(c.bob, `^NOT in effect.*by alice or an approver \(chief, lead\): check with id `+old+", verdict retract",
			"id", old, "verdict", "retract")

		// Another seat's replacement waits, in sight of all, and the old item is still served.
		proposed := c.twice(c.bob, `^NOT in effect.*by alice or an approver.*id `+old+`, verdict replace, by (\w+)`,
			"id", old, "verdict", "replace", "text", "The "+sort+" says port 81")
		c.lead.must("REPLACEMENT waits to be accepted: "+proposed+" by bob.*port 80", "recall", "query", "zebra"+sort)
		c.lead.must("PROPOSED, and not yet accepted, in place of "+old, "recall", "id", proposed)
		c.twice(c.alice, "^In effect: .* is REPLACED by "+proposed, "id", old, "verdict", "replace", "by", proposed)

		last := c.twice(c.bob, `^In effect: .* is REPLACED by (\w+)`,
			"id", proposed, "verdict", "replace", "text", "The "+sort+" says port 82", "reason", "it moved again")
		c.lead.must(last+" .*IN PLACE OF "+old+".*port 82", "recall", "id", old)
		c.lead.must(last+" .*IN PLACE OF "+old+".*port 82", "recall", "query", "zebra"+sort)
		c.lead.must(last+" .*IN PLACE OF "+old, "recall", "query", old)
		c.bob.must("^NOT in effect.*id "+last+", verdict dispute", "check", "id", old, "verdict", "dispute", "reason", "no")
		if !strings.Contains(string(run(t, c.home, "ledger", "show", old)), "REPLACED by "+last) {
			t.Errorf("ledger show of a replaced %s does not lead to the end of its chain", sort)
		}

		c.twice(c.bob, "^In effect: .* is RETRACTED", "id", last, "verdict", "retract")
		c.lead.refused("RECALL_DENIED", "recall", "id", last)
		c.twice(c.lead, "^In effect: .* is RETRACTED", "id", c.enter(sort, "Another "+sort), "verdict", "retract")
	}
	run(t, c.home, "check")
}

func TestAnAuthorDeclinesAProposalAndAProposerTakesItBack(t *testing.T) {
	t.Parallel()
	c := newCorrecting(t)
	old := c.enter("claim", "The pool has 8 slots")
	c.bob.refused("needs evidence or a reason", "check", "id", old, "verdict", "replace", "text", "The pool has 9 slots")
	proposed := c.bob.must(`, by (\w+)`, "check", "id", old, "verdict", "replace", "text", "The pool has 9 slots", "reason", "counted")
	c.lead.must(old+".*DISPUTED by bob; CONTRADICTED by "+proposed+"; a REPLACEMENT waits", "ledger")

	c.alice.must("^In effect", "check", "id", proposed, "verdict", "dispute", "reason", "you counted the spare")
	c.lead.must(old+`[^\n]*CONTRADICTED by `+proposed+`: "[^\n]*\n`+proposed+`[^\n]*DISPUTED by alice[^\n]*contradicts `+old, "ledger")
	c.bob.must("^In effect", "check", "id", proposed, "verdict", "retract")
	c.lead.must(old+` from alice, current, Conjectured: "`, "ledger")

	note := c.enter("memory", "Builds take ten minutes")
	c.bob.must("^NOT in effect", "check", "id", note, "verdict", "replace", "text", "Builds take an hour")
	c.bob.must("^In effect.*taken that back", "check", "id", note, "verdict", "confirm")
	c.lead.must(`attested medium by bob\n`, "recall", "id", note)
}

func TestWhatWasVerifiedOrRatifiedTakesMoreToEnd(t *testing.T) {
	t.Parallel()
	c := newCorrecting(t)
	verified := c.enter("decision", "Retry twice")
	c.bob.must("^In effect.*validated", "check", "id", verified, "verdict", "confirm", "evidence", "2 of 2 pass")
	c.lead.must("^In effect.*verified, but not agreed", "check", "id", verified, "verdict", "dispute", "evidence", "3 needed")
	c.alice.refused("needs a reason", "check", "id", verified, "verdict", "retract")
	c.twice(c.alice, "^In effect.*(DENIED as rejected)", "id", verified, "verdict", "retract", "reason", "the load changed")

	for _, act := range [][]string{{"verdict", "retract"}, {"verdict", "replace", "text", "Use two queues"}} {
		declared := c.enter("decision", "Use one queue")
		c.lead.must("DECLARED", "decide", "action", "ratify", "id", declared)
		call := append([]string{"id", declared}, act...)
		c.twice(c.alice, `^NOT in effect.*each of 2 approvers \(chief, lead\)`, call...)
		c.twice(c.lead, `^NOT in effect.*by an approver \(chief\)`, call...)
		c.twice(c.chief, "^In effect", call...)
	}
	run(t, c.home, "check")
}

func TestEachWayToSayThatItIsWrongWorksOrNamesTheCall(t *testing.T) {
	t.Parallel()
	c := newCorrecting(t)
	claim, note, decided := c.enter("claim", "It fails"), c.enter("memory", "It is slow"), c.enter("decision", "Ship it")
	for _, word := range []string{"wrong", "False", "refutes", "disputes", "reject"} {
		c.bob.must("is DISPUTED", "check", "id", claim, "verdict", word, "text", "it passes")
	}
	c.bob.refused("not a verdict.*replace with the right words", "check", "id", claim, "verdict", "correct")
	c.bob.refused("replace it", "check", "id", claim, "verdict", "dispute", "reason", "no", "text", "It passes")
	c.bob.refused("needs its words", "check", "id", claim, "verdict", "replace", "reason", "it passes")
	c.bob.refused("cannot take the place", "check", "id", claim, "verdict", "replace", "by", note)
	c.bob.refused("NO_CHANGE", "check", "id", note, "verdict", "update", "text", "It is slow")

	const useCheck = `call check with (its )?id`
	for _, action := range []string{"dispute", "supersede", "reject", "contradict", "verify"} {
		c.bob.refused(claim+" is a claim.*"+useCheck, "decide", "action", action, "id", claim, "text", "It passes")
	}
	for _, action := range []string{"update", "forget", "dispute", "replace"} {
		for _, id := range []string{claim, note, decided} {
			c.bob.refused(useCheck, "remember", "action", action, "ids", id, "text", "Not so")
		}
	}
	for _, action := range []string{"supersede", "reject", "retract", "update"} {
		c.bob.refused(useCheck, "decide", "action", action, "id", decided, "text", "Hold it")
	}

	mail := c.alice.must(acceptedID, "send", "to", "bob", "text", "hello")
	job := c.alice.must(`([0-9a-f]{12})`, "job", "action", "add", "to", "bob", "text", "test it")
	c.alice.must(".", "doc_write", "name", "a.md", "base", "0", "op", "full", "content", "one")
	entries := testrig.Decode[ledger.Listing[ledger.Item]](t, run(t, c.home, "ledger", "log", "--json")).Items
	change := entries[len(entries)-1].ID.Short()
	evidence := c.bob.must(`evidence (\w+) supports`, "ledger", "id", claim)
	for id, want := range map[string]string{
		mail: "message.*reply_to " + mail, job: "job.*job, id", change: "document change.*doc_write", evidence: "piece of evidence.*invalidate",
	} {
		c.bob.refused(id+" is a "+want, "check", "id", id, "verdict", "replace", "text", "Not so")
		c.bob.refused(id+" is a "+want, "recall", "id", id)
	}
	c.bob.refused("is a memory.*recall, id "+note, "open", "id", note)
	c.bob.refused("is a memory", "handoff", "id", note)
	c.bob.refused("is a decision", "job", "id", decided)
	c.bob.refused("has nothing with the id", "check", "id", "0123456789ab", "verdict", "retract")
}

func TestProposalsForEachOtherHideNothingFromABriefing(t *testing.T) {
	c := newCorrecting(t)
	port, host := c.enter("memory", "The port is 80"), c.enter("memory", "The host is new")
	c.bob.must("^NOT in effect", "check", "id", port, "verdict", "replace", "by", host)
	c.bob.must("^NOT in effect", "check", "id", host, "verdict", "replace", "by", port)
	c.lead.briefing("The port is 80")
	c.lead.briefing("The host is new")
}

func TestOutdatedIsADisputeAndAnImportedIDStaysWhole(t *testing.T) {
	c := newCorrecting(t)
	memory := c.enter("memory", "The port is 80")
	c.bob.refused("not a verdict", "check", "id", memory, "verdict", "outdated")
	c.bob.must("is DISPUTED", "check", "id", memory, "verdict", "outdated", "reason", "it moved")

	notes := filepath.Join(t.TempDir(), "notes.jsonl")
	testrig.Must(t, os.WriteFile(notes, []byte(`{"id":"ops notes, 1","text":"The cache is cold"}`+"\n"), 0o600))
	run(t, c.home, "memory", "import", "--as", "lead", notes)
	c.bob.must("ops notes, 1", "remember", "action", "release", "ids", `=["ops notes, 1"]`)
	c.bob.must("The cache is cold", "recall", "query", "cache")
	c.bob.must(".", "remember", "action", "relate", "ids", memory+", "+c.enter("memory", "The host is new"))
}
