package op

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

// The files of a job. Those of mail are delivered and fetched as mail is.
var (
	AddJobPart = declare[JobPart, postoffice.Delivery](
		"add a part of a job", "POST /v1/job-parts", Author, upTo(2*envelope.MaxContainer))
	FetchJob = declare[JobFetch, Taken](
		"fetch a job or its part", "POST /v1/jobs/{id}/fetch", Worker)
)

// JobPart is a job's cover, or a part of one of its files. It goes before the job.
type JobPart struct {
	Container []byte `json:"container_b64"`
}

// JobFetch asks for a job again, or for the container of one of its parts alone.
type JobFetch struct {
	ID   ID            `json:"-"`
	Part envelope.Hash `json:"part,omitzero"`
}
