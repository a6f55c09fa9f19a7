package op

import (
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/promotion/recall"
)

// A briefing. The client chooses what fits, as only it can open an account.
var (
	GatherBriefing = declare[Briefing, Material](
		"get all that a briefing chooses from", "GET /v1/ledger/briefing", Members)
	MarkBriefed = declare[Briefed, None](
		"record how far a seat was briefed", "POST /v1/ledger/briefing", Members)
)

// Briefing asks for the material of one.
type Briefing struct {
	InSpace
	Counts bool // only to count it, so with no text and no container
}

// Material is what a briefing chooses from. The operator's has nothing of a seat's own.
type Material struct {
	recall.Survey
	Seat string    `json:"seat,omitempty"`
	At   time.Time `json:"at"`
	// Since is the position from which it has changes, and 0 before the seat's first briefing on the space.
	Since   int64          `json:"since"`
	Matters recall.Matters `json:"matters"`
	Unread  int64          `json:"unread"`

	Jobs      postoffice.JobPage `json:"jobs,omitzero"`      // that it holds, could take, or added
	Questions postoffice.Page    `json:"questions,omitzero"` // without an answer, to it and from it

	// Accounts is the newest that it has adopted about each of the latest subjects.
	Accounts      []Account `json:"accounts,omitempty"`
	OtherAccounts int       `json:"other_accounts"` // that it has adopted
	// Offered is recent mail with an account that it has not adopted.
	Offered []postoffice.Item `json:"offered,omitempty"`
}

// Account is a legacy entry, still sealed.
type Account struct {
	Entry envelope.Hash `json:"entry"`
	Fetched
}

// Briefed is the position from which the caller's next briefing on a space lists changes.
// With 0 that is like its first.
type Briefed struct {
	InSpace
	Position int64 `json:"position"`
}
