package main

import "testing"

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
