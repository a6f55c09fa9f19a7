package api

import "github.com/saipost/saipost/internal/refusal"

const somePaths = `{"paths":[{"project":"shop","path":"src/{a,b}.go"}]}`

func (r *rig) reservePaths() {
	r.call("bob", "POST /v1/reservations", somePaths, "")
	r.call("alice", "POST /v1/reservations", somePaths, refusal.Reserved)
	r.call("alice", "POST /v1/reservations", `{"paths":[{"project":"shop","path":"../a"}]}`, refusal.BadPath)
	r.call("alice", "POST /v1/reservations", `{"paths":[{"path":"a"}]}`, refusal.BadRequest)
	r.call("alice", "POST /v1/reservations/find", somePaths, "")
	r.call("alice", "POST /v1/reservations/conflicts", somePaths, "")
	r.call("operator", "POST /v1/reservations/release", `{}`, refusal.BadRequest)
	r.call("bob", "POST /v1/reservations/release", somePaths, "")
}

// reservationExamples are requests about paths that erin holds.
func (w *world) reservationExamples() []access {
	const secret = `{"paths":[{"project":"shop","path":"mail-secret"}]}`
	w.call(owner, "POST /v1/reservations", secret, "")
	held := anyone.and(refusal.Reserved, otherSeat, otherSpace, sender).and(refusal.SeatRetired, retired)
	return []access{
		{request: "POST /v1/reservations", body: `{"paths":[{"project":"shop","path":"**"}]}`, except: held, recorded: true},
		{request: "POST /v1/reservations/release", body: `{"all":true}`},
	}
}
