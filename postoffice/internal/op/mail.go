package op

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// Sending mail. A delivery is an answer whatever became of its container.
var (
	Deliver = declare[Raw, postoffice.Delivery](
		"deliver a container", "POST /v1/envelopes", Signer, upTo(envelope.MaxContainer))
	DeliverBatch = declare[Raw, Deliveries](
		"deliver several containers", "POST /v1/batches", Signer, upTo(maxBatchBytes))
	DeliverOnce = declare[Send, postoffice.Delivery](
		"deliver under an idempotency key", "POST /v1/sends", Author, upTo(2*envelope.MaxContainer))
	ListSends = declare[store.SendKey, Deliveries](
		"list what went under an idempotency key", "GET /v1/sends/{key}/{content}", LoggedIn)
)

// Reading mail.
var (
	ScanMail = declare[Scan, postoffice.Page](
		"scan headers", "GET /v1/messages", OwnSeat, runs(Waits))
	TraceMail = declare[Message, postoffice.Item](
		"trace a message", "GET /v1/messages/{id}", BothEnds)
	FetchMail = declare[Fetch, Fetched](
		"fetch a container", "POST /v1/messages/{id}/fetch", Readers)
	ListThread = declare[Thread, postoffice.Page](
		"list a thread", "GET /v1/messages/{id}/thread", BothEnds)
	AuditMail = declare[Audit, Fetched](
		"audit a message", "POST /v1/messages/{id}/audit", Inbox)
	ListParts = declare[Message, Parts](
		"list the parts of evidence", "GET /v1/messages/{id}/parts", Readers)
	MarkRead = declare[Message, postoffice.Item](
		"mark a message read", "POST /v1/messages/{id}/read", Recipient)
	KeepMail = declare[Keep, postoffice.Item](
		"keep a message", "POST /v1/messages/{id}/keep", Inbox)
	ListAudits = declare[None, Audits](
		"list audits of mail", "GET /v1/audits", LoggedIn)
)

// Send is a container under an idempotency key.
type Send struct {
	store.SendKey
	Container []byte `json:"container_b64"`
}

// Deliveries lists deliveries.
type Deliveries struct {
	Deliveries []postoffice.Delivery `json:"deliveries"`
}

// MaxWait is the longest that one request waits for mail. It is under the minute after which proxies hang up.
const MaxWait = 50 * time.Second

// Scan asks for a page of headers, and may wait for one that has some.
type Scan struct {
	postoffice.Query
	WaitMillis int `url:"wait_ms"`
}

// Message names a message, in an inbox or in the quarantine.
type Message struct {
	ID ID `json:"-"`
}

// Thread asks for a page of a message's thread.
type Thread struct {
	ID     ID
	Cursor string
	Limit  int
}

// Fetch asks for a message's bytes.
type Fetch struct {
	ID   ID   `json:"-"`
	Peek bool `json:"peek,omitempty"` // spends no open
}

// Fetched is a message with its sealed bytes.
type Fetched struct {
	postoffice.Item
	SealedTo  envelope.SealingKey `json:"sealed_to,omitzero"` // only of a job, whose key no roster has
	Container []byte              `json:"container_b64"`
	Cover     *Part               `json:"cover,omitempty"` // if it went to others too, or has files
}

// Audit asks to read a message without marking it read.
type Audit struct {
	ID     ID     `json:"-"`
	Reason string `json:"reason"`
}

// Audits lists the latest audits, newest first.
type Audits struct {
	Items []postoffice.Audit `json:"items"`
	Total int64              `json:"total"`
}

// Parts lists the envelopes that carry a message's evidence.
type Parts struct {
	Parts []envelope.Hash `json:"parts"`
}

// Keep asks for a message to be held.
type Keep struct {
	ID    ID        `json:"-"`
	Until time.Time `json:"until,omitzero"`
}
