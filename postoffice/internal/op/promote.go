package op

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/promotion/ledger"
)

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
