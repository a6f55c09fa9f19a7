package op

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// Lists.
var (
	ListLists = declare[InSpace, List[postoffice.List]](
		"list the lists", "GET /v1/lists", Members)
	GetList = declare[ListName, team.Members](
		"show a list", "GET /v1/list", Members)
	ChangeList = declare[ListChange, postoffice.List](
		"change a list", "POST /v1/lists", Members)
)

// Jobs.
var (
	AddJob = declare[NewJob, postoffice.Job](
		"add a job", "POST /v1/jobs", Author, upTo(4*envelope.MaxContainer))
	ListJobs = declare[postoffice.JobQuery, postoffice.JobPage](
		"list jobs", "GET /v1/jobs", LoggedIn)
	GetJob = declare[Message, postoffice.Job](
		"show a job", "GET /v1/jobs/{id}", JobParties)
	TakeJob = declare[Take, Taken](
		"take a job", "POST /v1/leases", Owner, runs(Waits))
	ReleaseJob = declare[Handback, None](
		"free a job that was taken", "POST /v1/leases/release", Owner)
	RenewJob = declare[Renewal, postoffice.Job](
		"renew a lease", "POST /v1/jobs/{id}/renew", Worker)
	FinishJob = declare[Finish, postoffice.Job](
		"finish a job", "POST /v1/jobs/{id}/finish", Worker, upTo(2*envelope.MaxContainer))
	CancelJob = declare[Message, postoffice.Job](
		"cancel a job", "POST /v1/jobs/{id}/cancel", JobAuthor)
	ListUnshared = declare[None, List[team.Unshared]](
		"list the job keys that members lack", "GET /v1/job-keys", LoggedIn)
	ShareKey = declare[Shares, None](
		"share a job key", "POST /v1/job-keys", LoggedIn, upTo(2*envelope.MaxContainer))
)

// ListName names a list, with or without its @.
type ListName struct {
	InSpace
	Name string `json:"name"`
}

// ListChange asks for a list to be made or changed.
type ListChange struct {
	ListName
	postoffice.ListChange
}

// NewJob is a sealed job, and who it is for.
type NewJob struct {
	InSpace
	To        string   `json:"to"` // a seat, or @ and a list
	After     []string `json:"after,omitempty"`
	Container []byte   `json:"container_b64"`
	// Cover is the id of the part that lists its files, which has been added before it.
	Cover envelope.Hash `json:"cover,omitzero"`
	// Stamp is that of the list as the job was sealed. Shares go with the first job that is sealed to a key.
	Stamp  envelope.Hash  `json:"stamp,omitzero"`
	Shares [][]byte       `json:"shares_b64,omitempty"`
	Key    *store.SendKey `json:"idempotency,omitempty"`
	// SealedTo is the key that the container names by its id. With it, the author can reread the job.
	SealedTo envelope.SealingKey `json:"sealed_to,omitzero"`
}

// Take asks for a job, and may wait for one.
type Take struct {
	// Attempt is random. A request that repeats it is given the same job.
	Attempt     string `json:"attempt"`
	LeaseMillis int64  `json:"lease_ms,omitempty"`
	WaitMillis  int    `json:"wait_ms,omitempty"`
}

// Taken is a job with all that it takes to open it. It is empty if there was none.
type Taken struct {
	Job       *postoffice.Job `json:"job,omitempty"`
	Container []byte          `json:"container_b64,omitempty"`
	Share     []byte          `json:"share_b64,omitempty"`
	Author    *roster.Seat    `json:"author,omitempty"`
}

// Renewal asks for a lease to last longer.
type Renewal struct {
	ID          ID    `json:"-"`
	Lease       int64 `json:"lease"`
	LeaseMillis int64 `json:"lease_ms,omitempty"`
}

// Handback ends the lease that an attempt to take a job was given, if it has one.
type Handback struct {
	Attempt string `json:"attempt"`
	Begun   bool   `json:"begun,omitempty"` // work on it was, so this counts as a lease that ran out
}

// Finish ends a job, with the mail that is its result.
type Finish struct {
	ID        ID                  `json:"-"`
	Lease     int64               `json:"lease"`
	State     postoffice.JobState `json:"state"`
	Container []byte              `json:"container_b64,omitempty"`
}

// Shares gives a job key to members that lack it.
type Shares struct {
	Key    envelope.Hash `json:"key"`
	Shares [][]byte      `json:"shares_b64"`
}

// Millis reads a count of milliseconds. One that would overflow stays too long.
func Millis(millis int64) time.Duration {
	const most = int64(1) << 40
	return time.Duration(max(-most, min(millis, most))) * time.Millisecond
}
