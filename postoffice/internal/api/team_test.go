package api

import (
	"fmt"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// newJob is the request with which a seat gives itself a job.
func (r *rig) newJob(seat, topic string) string {
	id, err := r.home.Keys().Seat(seat)
	testrig.Must(r.t, err)
	header := envelope.Header{From: seat, To: roster.JobsInbox, Kind: envelope.Question, Topic: topic, Created: time.Now()}
	sealed, err := envelope.Seal(header, nil, r.draft(seat, "main").Key, id.Public().Sealing[0])
	testrig.Must(r.t, err)
	return encode(r.t, op.NewJob{To: seat, Container: sealed.Bytes()})
}

// takenJob has a seat add a job for itself and take it. It returns the job's id, and the request that finishes it.
func (r *rig) takenJob(seat, topic string) (id, finish string) {
	job := testrig.Decode[postoffice.Job](r.t, r.call(seat, "POST /v1/jobs", r.newJob(seat, topic), ""))
	r.call(seat, "POST /v1/leases", fmt.Sprintf(`{"attempt":%q,"wait_ms":1}`, job.ID.Hex()), "")
	result := r.seal(envelope.Header{From: seat, To: seat, Kind: envelope.Discovery, Topic: topic, Ref: envelope.Ref(job.ID.String())})
	return job.ID.Hex(), encode(r.t, op.Finish{Lease: 1, State: postoffice.Done, Container: result.Bytes()})
}

// jobPart is the request that adds a part of a job of a seat's.
func (r *rig) jobPart(seat, topic string) string {
	id, err := r.home.Keys().Seat(seat)
	testrig.Must(r.t, err)
	header := envelope.Header{From: seat, To: roster.JobsInbox, Kind: envelope.Discovery, Topic: topic}
	header.Ref = envelope.Ref(envelope.HashOf(nil).String())
	sealed, err := envelope.Seal(header, nil, r.draft(seat, "main").Key, id.Public().Sealing[0])
	testrig.Must(r.t, err)
	return encode(r.t, op.JobPart{Container: sealed.Bytes()})
}

func (r *rig) workAsATeam() {
	r.call("bob", "POST /v1/lists", `{"name":"crew","add":["bob","carol"]}`, "")
	r.call("alice", "GET /v1/lists", "", "")
	r.call("alice", "GET /v1/list?name=@crew", "", "")
	r.call("alice", "GET /v1/job-keys", "", "")
	r.call("alice", "POST /v1/job-keys", encode(r.t, op.Shares{Shares: [][]byte{}}), "")

	job, finish := r.takenJob("bob", "ci")
	r.call("bob", "POST /v1/job-parts", r.jobPart("bob", "ci"), refusal.BadRequest)
	added := r.call("bob", "POST /v1/job-parts", r.jobPart("bob", postoffice.AttachmentTopic), "")
	ofAnother := op.JobFetch{Part: testrig.Decode[postoffice.Delivery](r.t, added).ID}
	r.call("bob", "POST /v1/jobs/"+job+"/fetch", encode(r.t, ofAnother), refusal.UnknownEnvelope)
	r.call("bob", "POST /v1/jobs/"+job+"/fetch", "{}", "")
	r.call("bob", "POST /v1/leases", `{"attempt":"short"}`, refusal.BadRequest)
	r.call("bob", "POST /v1/jobs/"+job+"/renew", `{"lease":1,"lease_ms":9223372036854775807}`, refusal.BadLease)
	r.call("carol", "POST /v1/leases/release", encode(r.t, op.Handback{Attempt: job}), "") // which is not hers
	r.call("bob", "POST /v1/jobs/"+job+"/renew", `{"lease":1}`, "")
	r.call("bob", "POST /v1/jobs/"+job+"/finish", `{"lease":1,"state":"DONE"}`, refusal.BadRequest)
	r.call("bob", "POST /v1/jobs/"+job+"/finish", finish, "")
	r.call("bob", "GET /v1/jobs/"+job, "", "")
	job, _ = r.takenJob("bob", "ci")
	r.call("operator", "POST /v1/jobs/"+job+"/cancel", "", "")
	r.call("bob", "GET /v1/jobs?state=done", "", "")

	stale := testrig.Decode[op.NewJob](r.t, []byte(r.newJob("bob", "ci")))
	stale.To = "@crew"
	r.call("bob", "POST /v1/jobs", encode(r.t, stale), refusal.ListChanged)
}

// jobExamples are requests about jobs that erin added, and has taken.
func (w *world) jobExamples() []access {
	notRetired := anyone.and(refusal.SeatRetired, retired)
	kept, _ := w.takenJob(owner, "mail-secret")
	finished, finish := w.takenJob(owner, "mail-secret")
	cancelled, _ := w.takenJob(owner, "mail-secret")
	w.call(owner, "POST /v1/lists", `{"space":"research","name":"crew"}`, "")
	w.mailSecrets = append(w.mailSecrets, kept)
	return []access{
		{request: "POST /v1/lists", body: `{"space":"research","name":"crew","add":["carol"]}`,
			except: notRetired.and(refusal.Forbidden, otherSeat)},
		{request: "GET /v1/list?space=research&name=all"},
		{request: "POST /v1/jobs", body: w.newJob(owner, "mail-secret")},
		{request: "POST /v1/leases", body: `{"attempt":"0123456789abcdef"}`, except: notRetired},
		{request: "POST /v1/leases/release", body: `{"attempt":"fedcba9876543210"}`},
		{request: "GET /v1/jobs/" + kept},
		{request: "GET /v1/presence", shows: kept}, // the id of a job that is taken, and nothing else of it
		{request: "POST /v1/job-parts", body: w.jobPart(owner, postoffice.AttachmentTopic)},
		{request: "POST /v1/jobs/" + kept + "/fetch", body: "{}"},
		{request: "POST /v1/jobs/" + kept + "/renew", body: `{"lease":1}`, recorded: true},
		{request: "POST /v1/jobs/" + finished + "/finish", body: finish,
			except: anyone.and(refusal.Forbidden, otherSeat, otherSpace, sender)},
		{request: "POST /v1/jobs/" + cancelled + "/cancel"},
		{request: "POST /v1/job-keys", body: encode(w.t, op.Shares{Shares: [][]byte{}}), except: notRetired},
	}
}
