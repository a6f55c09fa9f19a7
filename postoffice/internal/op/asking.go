package op

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
)

// Reading under a seat that several share, and reading much at once.
var (
	HoldNext = declare[Next, postoffice.Page](
		"hold the next unread message", "POST /v1/holds/next", Owner)
	SetHolds = declare[Holds, None](
		"set a reader's holds", "POST /v1/holds", Owner)
	ListAnswers = declare[Questions, List[Answered]](
		"find the answers to messages", "GET /v1/answers", Owner, runs(Waits))
	FetchLive = declare[postoffice.Query, Containers](
		"fetch live mail, newest first", "GET /v1/containers", Owner)
)

// HoldSpan is how long a hold lasts from when it was last set.
const HoldSpan = 10 * time.Second

// MaxQuestions is the most messages that one request holds, or finds the answers to.
const MaxQuestions = 1024

// Next asks for the oldest unread message that no other reader holds.
type Next struct {
	Reader string `json:"reader"`           // drawn at random
	Cursor string `json:"cursor,omitempty"` // of an earlier answer, to go past a message that cannot be opened
}

// Holds is all that a reader holds from now on. With none, it lets go.
type Holds struct {
	Reader string `json:"reader"`
	Holds  []Hold `json:"holds,omitempty"`
	// Asker, if set, has the held answers kept for that conversation after the holds end, unless they have an asker.
	Asker *postoffice.Conversation `json:"asker,omitempty"`
}

// Hold names a message to hold, or with AnswerFrom that seat's answers to it. The message need not be sent yet.
type Hold struct {
	ID         envelope.Hash `json:"id"`
	AnswerFrom string        `json:"answer_from,omitempty"`
}

// Questions names messages that the caller sent, and may wait until each has an answer.
type Questions struct {
	IDs        []string `url:"id"`
	WaitMillis int      `url:"wait_ms"`
}

// Answered is a message, with the first answer of its recipient if there is one.
type Answered struct {
	Question postoffice.Item  `json:"question"`
	Answer   *postoffice.Item `json:"answer,omitempty"`
}

// Containers is a page of messages with their sealed bytes. One whose bytes cannot be had comes without them.
type Containers struct {
	Items  []Fetched `json:"items"`
	Cursor string    `json:"cursor"`
	More   bool      `json:"more"`
}
