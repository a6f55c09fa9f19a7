package main

import (
	"path/filepath"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestAGuessedArgumentIsTheFieldThatItMeans(t *testing.T) {
	_, _, alice, bob := inProject(t)
	id := alice.must(acceptedID, "send", "recipient", "bob", "message", "Add a cursor", "type", "task", "topic", "a-b")
	bob.must("^"+id+" from alice question on a-b", "scan", "sender", "alice", "kind", "request", "topic", "a b")
	bob.must("^Nothing came.*Other mail is still unread", "wait", "kind", "result", "timeout", "=0")
	bob.must("Add a cursor", "open", "messageId", id)
	bob.must(acceptedID+" to alice", "send", "replyTo", id, "body", "Added")
	alice.refused(`"message" is not a field`, "send", "to", "bob", "text", "This", "message", "Or this")
	alice.refused(`"sender" is not a field`, "send", "to", "bob", "text", "Forged", "sender", "carol")

	memory := alice.must(`^(\w+)`, "remember", "content", "The queue stalls")
	bob.must("The queue stalls", "recall", "q", "queue")
	bob.must(memory, "remember", "action", "attest", "id", memory)
}

func TestPlainGuessesAtMailWork(t *testing.T) {
	_, _, alice, bob := inProject(t)
	task := alice.must(acceptedID+" to bob.*, as the kind question, on the topic Fix-login-12$", "send",
		"to", "bob", "kind", "task", "topic", "Fix login, #12", "subject", "Login is broken", "text", "See the log")
	bob.must("^"+task+" from alice question on Fix-login-12", "scan", "topic", "Fix login, #12")
	bob.must("\nSubject: Login is broken\n\nSee the log\n", "open", "id", task)

	report := bob.must(acceptedID, "send", "reply_to", task, "kind", "result", "subject", "login page",
		"text", "## Findings\n- the cookie expires\n- only on Safari", "evidence", "FAIL TestLogin")
	const whole = "## Findings ¶ - the cookie expires ¶ - only on Safari"
	alice.must("about login-page", "triage", "subjects", "login page")
	alice.must("about login-page: "+whole, "open", "id", report)
	claim := alice.must(`^Recorded the fact (\w+)`, "promote", "id", report, "reason", "It blocks the release")
	bob.must(whole, "ledger", "id", claim)
}

func TestAGuessedValueIsTheOneThatItMeans(t *testing.T) {
	_, folder, alice, bob := inProject(t)
	id := alice.must(acceptedID, "send", "to", "bob", "text", `={"tests":3}`, "priority", "High")
	alice.must("^"+id, "scan", "state", "sent")
	alice.must("tests", "open", "id", id)
	bob.must("^"+id+".*urgent", "wait", "from", "@alice", "timeout", "2m")
	bob.must(`\n\{"tests":3\}\n`, "open", "id", id, "mark_read", "=true")
	alice.refused("Its claim_kind is fact", "send", "to", "bob", "text", "It fails", "claim_kind", "rumour")
	alice.refused(`"priority" is not a field`, "send", "to", "bob", "text", "Now", "priority", "high", "urgent", "=false")

	testrig.Write(t, filepath.Join(folder, "test.log"), []byte("PASS\n"))
	for evidence, shown := range map[string]string{"test.log": "attached files.*test.log", "3 passed": "Evidence:\n3 passed"} {
		job := alice.must(addedJob, "job", "action", "create", "to", "bob", "title", "Login", "description", "Fix it")
		alice.must("^"+job, "job", "status", "pending")
		bob.must("Subject: Login\n\nFix it", "job", "action", "claim")
		bob.must("Fix it", "open", "id", job)
		bob.must("is done", "job", "action", "complete", "job_id", job, "result", "Fixed", "evidence", evidence)
		alice.must("Fixed.*"+shown, "open", "id", alice.must(`^(\w+) from bob result`, "scan"))
	}

	memory := alice.must(`^(\w+)`, "remember", "action", "save", "text", "The queue stalls")
	bob.must(memory, "recall", "query", "queue", "kind", "memories")
	alice.must("revision 1", "doc_write", "name", "a.md", "base", "=0", "op", "create", "content", "# A")
	alice.refused("UNKNOWN_PATCH_OP", "doc_write", "name", "a.md", "base", "=1", "op", "replace", "content", "# B")
}
