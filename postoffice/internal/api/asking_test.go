package api

import (
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/op"
)

const aReader = `{"reader":"0123456789abcdef"}`

func (r *rig) askAndReread() {
	question := r.seal(envelope.Header{From: "alice", To: "carol", Kind: envelope.Question, Topic: "ci"})
	id := question.ID().Hex()
	answer := r.seal(envelope.Header{
		From: "carol", To: "alice", Kind: envelope.Discovery, Topic: "ci", Ref: envelope.Ref(question.ID().String()),
	})
	holds := op.Holds{Reader: "fedcba9876543210", Holds: []op.Hold{{ID: question.ID(), AnswerFrom: "carol"}}}
	r.call("alice", "POST /v1/holds", encode(r.t, holds), "")
	r.call("", "POST /v1/envelopes", string(question.Bytes()), "")
	r.call("alice", "GET /v1/answers?wait_ms=1&id="+id, "", "")
	r.call("carol", "GET /v1/messages?owed=true", "", "")
	r.call("", "POST /v1/envelopes", string(answer.Bytes()), "")
	r.call("alice", "GET /v1/messages?skipheld=true", "", "")
	r.call("alice", "GET /v1/answers?id="+id, "", "")
	r.call("alice", "POST /v1/messages/"+id+"/fetch", "{}", "")
	r.call("alice", "GET /v1/containers", "", "")
	r.call("carol", "POST /v1/holds/next", aReader, "")

	r.call("carol", "POST /v1/holds/next", `{"reader":"short"}`, refusal.BadRequest)
	r.call("carol", "GET /v1/answers?id="+id, "", refusal.UnknownEnvelope)
	r.call("bob", "GET /v1/answers?id="+id, "", refusal.UnknownEnvelope)
	r.call("alice", "GET /v1/answers?"+strings.Repeat("id=a&", op.MaxQuestions+1), "", refusal.RequestTooBig)
	r.call("alice", "GET /v1/messages?sent=true&wait_ms=1", "", refusal.BadRequest)
	r.call("bob", "GET /v1/messages?sent=true&cursor="+id[:16], "", refusal.BadCursor)
	r.call("bob", "GET /v1/messages?cursor=_"+id[:12], "", refusal.BadCursor)
	for _, request := range []string{"messages?sent=true&from=alice", "messages?owed=true&to=carol", "containers?from=alice"} {
		seen := string(r.call("bob", "GET /v1/"+request, "", ""))
		testrig.Equal(r.t, "a stranger's "+request+" has it", strings.Contains(seen, id), false)
	}
}

// askingExamples name nothing of erin's, so each seat is answered about its own mail.
func (w *world) askingExamples() []access {
	return []access{
		{request: "POST /v1/holds/next", body: aReader},
		{request: "POST /v1/holds", body: aReader},
		{request: "GET /v1/answers"},
		{request: "GET /v1/messages?sent=true&from=erin", ownOnly: true},
		{request: "GET /v1/messages?owed=true&to=erin", ownOnly: true},
	}
}
