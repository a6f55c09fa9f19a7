package office

import (
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/promotion/ledger"
)

// Filings lists how claims are filed.
func (s Space) Filings(from, limit int64) (ledger.Listing[ledger.FiledClaim], error) {
	return s.ledger.Filings(s.name, from, limit)
}

// Barred lists the erased content that a caller may not bring back.
func (s Space) Barred(c Caller) ([]envelope.Hash, error) { return s.ledger.Barred(s.name, c.seat) }
