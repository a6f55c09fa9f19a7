package main

import (
	"strings"
	"testing"
)

func TestAnAgentIsToldOfItsRepeats(t *testing.T) {
	home, _, alice, _ := inProject(t)
	memory := alice.must(`^(\w{12})`, "remember", "text", "builds are slow")
	alice.must("^"+memory+".*there already", "remember", "text", "builds are slow\n")
	decision := alice.must(`decision (\w{12})`, "decide", "text", "cache them")
	alice.must(decision+".*there already", "decide", "text", "cache them")
	run(t, home, "doc", "rule", "*", "--protected")
	write := []string{"name", "A.md", "base", "=0", "op", "full", "content", "one"}
	change := alice.must(`change (\w{12})`, "doc_write", write...)
	alice.must(change+".*there already", "doc_write", write...)
}

func TestAnAgentIsToldOfARedactedCopyAndOfAClaimThatCannotLast(t *testing.T) {
	_, _, alice, bob := inProject(t)
	leak := "it said gh" + "p_" + strings.Repeat("aB3", 12)
	alice.must("redacted copy", "remember", "text", "the push failed", "evidence", leak)
	bob.must("redacted copy", "recall", "query", "push")
	alice.must("redacted copy", "decide", "text", "rotate it", "evidence", leak)
	mail := alice.must(acceptedID, "send", "to", "bob", "text", "it leaks", "evidence", leak)
	bob.must("", "open", "id", mail)
	claim := bob.must(`fact (\w{12}).*redacted copy`, "promote", "id", mail, "reason", "why")
	alice.must("redacted copy", "ledger", "id", claim)

	alice.refused("EVIDENCE_REQUIRED.*nothing was sent", "send", "to", "bob", "text", "trust me", "claim_kind", "fact")
	alice.refused("SECRET_FOUND.*nothing was sent", "send", "to", "bob", "text", leak, "evidence", "a log line")
}
