package op

import (
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// What imports, explanations and exports of memories ask.
var (
	ListImported = declare[Range, ledger.Listing[recall.Imported]](
		"list imported memories", "GET /v1/ledger/imported", Members)
	ListRecalls = declare[Recorded, ledger.Recalls](
		"list an item's recorded recalls", "GET /v1/ledger/recorded-recalls", Members)
)

// Recorded asks for a page of an item's recorded recalls, from before a position or with 0 from the newest.
type Recorded struct {
	Subject
	Before, Limit int64
}

// Purpose says what a read is part of, for the audit stream. Empty means that it is asked for its own sake.
type Purpose string

// The purposes.
const (
	ForExport Purpose = "export"
	ForLookup Purpose = "lookup" // a step of some other operation, and so no event
)

// Purposed is part of the input of the reads that other operations are made of.
type Purposed struct {
	For Purpose `json:"for,omitempty"`
}

// Validate refuses a purpose that is none.
func (in Purposed) Validate() error {
	if in.For != "" && in.For != ForExport && in.For != ForLookup {
		return refusal.BadRequest.New("for is %s or %s", ForExport, ForLookup)
	}
	return nil
}

// History names the item whose entries are asked for.
type History struct {
	Subject
	Purposed
}

// Log asks for a page of a space's entries.
type Log struct {
	Range
	Purposed
}
