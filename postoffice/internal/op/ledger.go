package op

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
)

// maxSubmission has room for the most content in base64, and the entries that name it.
const maxSubmission = 2 * promotion.MaxSubmission

// The log, and the claims in it.
var (
	CommitEntries = declare[promotion.Submission, Committed](
		"commit entries", "POST /v1/ledger/entries", Author, upTo(maxSubmission), runs(Long))
	GetHead = declare[Earlier, ledger.Head](
		"get the newest checkpoint", "GET /v1/ledger/head", LoggedIn)
	ListEntries = declare[Log, ledger.Listing[ledger.Item]](
		"list entries", "GET /v1/ledger/log", Members)
	ListClaims = declare[Range, ledger.Listing[ledger.Claim]](
		"list claims", "GET /v1/ledger/claims", Members)
	ListFilings = declare[Range, ledger.Listing[ledger.FiledClaim]](
		"list how claims are filed", "GET /v1/ledger/filings", Members)
	ListBarred = declare[InSpace, List[envelope.Hash]](
		"list erased content", "GET /v1/ledger/barred", Members)
	ShowSubject = declare[Subject, ledger.Subject](
		"describe an entry", "GET /v1/ledger/subject", Members)
	GetContent = declare[Subject, ledger.Content](
		"get an entry's content", "GET /v1/ledger/content", Members)
	ExplainStanding = declare[Standing, ledger.Why](
		"explain a claim's standing", "GET /v1/ledger/why", Members)
	GetReceipt = declare[Standing, Receipt](
		"get a receipt", "GET /v1/ledger/receipt", Members)
	ExportLog = declare[Span, ledger.Page](
		"export the log", "GET /v1/ledger/export", Members)
	ListCopies = declare[Copies, List[envelope.Hash]](
		"list the copies of a text", "POST /v1/ledger/copies", Members, runs(Long))
	CheckLog = declare[None, LogChecked](
		"check the ledger's file", "POST /v1/ledger/audits", LoggedIn, runs(Long))
)

// InSpace is part of the input of every operation for [Members]. An empty name means the caller's default space.
type InSpace struct {
	Space string `json:"space,omitempty"`
}

// SpaceName lets the router find the space in any input.
func (in InSpace) SpaceName() string { return in.Space }

// Earlier is the size of a checkpoint that the newest must be proved to extend.
type Earlier struct {
	Size int64
}

// Range asks for a page from a position in the log.
type Range struct {
	InSpace
	From, Limit int64
}

// Span asks for a page of an export.
type Span struct {
	InSpace
	From, Size int64
}

// Subject names something in a space. An imported id may hold anything, so none is in a path.
type Subject struct {
	InSpace
	ID string
}

// Standing names a claim, and the policy to judge it by.
type Standing struct {
	InSpace
	ID, Policy string
}

// Committed has one answer for each submitted entry.
type Committed struct {
	Entries []ledger.Written `json:"entries"`
}

// Receipt holds a receipt's exact text.
type Receipt struct {
	Receipt string `json:"receipt"`
}

// Copies asks which other entries of a space hold the text of some, or the part of it in Only.
type Copies struct {
	InSpace
	Targets []envelope.Hash `json:"targets"`
	Only    string          `json:"only,omitempty"`
}

// LogChecked holds a report if the ledger's file is damaged.
type LogChecked struct {
	Damage  *ledger.Report `json:"damage,omitempty"`
	Rebuilt bool           `json:"rebuilt,omitempty"` // its index was not what the file gives
}

// What a client asks before it signs a claim.
var (
	GatherPromotion = declare[Promotion, Promotable](
		"get all that promoting a message needs", "GET /v1/messages/{id}/promotion", Recipient)
	FindFilings = declare[Claims, List[ledger.FiledClaim]](
		"find how some claims are filed", "GET /v1/ledger/filing", Members)
)

const (
	// MaxGathered is how many bytes of parts come with a message.
	MaxGathered = 4 << 20
	// MaxClaims is how many ids a [Claims] may have.
	MaxClaims = 16
)

// Promotion names a message, and the space that it is to be promoted into. It tells nothing of what the message says.
type Promotion struct {
	InSpace
	ID ID
}

// Promotable is a message, with all that the gate needs to judge it in the client.
type Promotable struct {
	Fetched
	Parts  []Part          `json:"parts"`
	Seats  []roster.Seat   `json:"seats"` // its sender and its recipient
	Space  string          `json:"space"`
	Barred []envelope.Hash `json:"barred"` // as from [ListBarred]
}

// Part is an envelope that carries evidence. One that comes without its container is to be fetched.
type Part struct {
	ID        envelope.Hash `json:"id"`
	Container []byte        `json:"container_b64,omitempty"`
}

// Claims names claims by the whole ids of their records.
type Claims struct {
	InSpace
	IDs []string `url:"id"`
}
